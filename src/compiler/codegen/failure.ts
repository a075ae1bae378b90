import type { Diagnostic } from "../source/diagnostic.ts";

/** Carries a hook's or a template's failure up to `generate`, which returns it as a diagnostic. */
export class GenerationError extends Error {
  readonly diagnostic: Diagnostic;

  constructor(diagnostic: Diagnostic) {
    super(diagnostic.rendered);
    this.diagnostic = diagnostic;
  }
}
