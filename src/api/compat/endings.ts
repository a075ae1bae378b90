// How a run ended, in the words of isolate, the sandbox of both Judge0 and Piston.

export function pastTime(isWallTime = false): string {
  return `Time limit exceeded${isWallTime ? " (wall clock)" : ""}`;
}

export function errorStatus(exitCode: number): string {
  return `Exited with error status ${exitCode}`;
}
