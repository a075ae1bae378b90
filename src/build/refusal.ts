// The limits on a request, and the error for one that is refused.

const MIB = 2 ** 20;
export const LIMITS = {
  requestBytes: 64 * MIB,
  mcBytes: 8 * MIB,
  bgnBytes: 2 * MIB,
  listedBytes: 32 * MIB,
  files: 256,
  nameBytes: 255,
  flags: 64,
  flagLength: 1024,
  templateLength: 16_384,
} as const;

export class RequestError extends Error {
  readonly isTooLarge: boolean;

  constructor(message: string, { isTooLarge = false } = {}) {
    super(message);
    this.isTooLarge = isTooLarge;
  }
}
