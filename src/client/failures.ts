/** A call that gave no result. A wrong program is a result, and is never thrown. */
export class KilnError extends Error {
  override readonly name = "KilnError";
  /** The HTTP status, if Kiln answered. */
  readonly status: number | undefined;
  /** The job that may still finish. */
  readonly job: string | undefined;

  constructor(message: string, facts: { status?: number; job?: string } = {}) {
    super(message);
    this.status = facts.status;
    this.job = facts.job;
  }
}
