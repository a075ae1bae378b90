// How a command ends.

export const EXIT = { success: 0, programFailed: 1, usage: 2, kilnFailed: 3 } as const;

export class CommandError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function usageError(message: string): CommandError {
  return new CommandError(EXIT.usage, message);
}
