// What a package lays down for its tests: in problem.yaml, and in the files of settings beside them.

import type { Fields } from "../../fields.ts";

export interface Rules {
  readonly isLegacy: boolean;
  readonly isScoring: boolean;
  readonly isInteractive: boolean;
  readonly hasValidator: boolean;
  readonly hasValidatorScores: boolean;
  readonly validatorArgs: readonly string[];
}

/** The settings files from data/ down to a group or a test; the last that has a key decides. */
export class Inherited {
  readonly #chain: readonly Fields[];

  constructor(chain: readonly Fields[]) {
    this.#chain = chain;
  }

  with(fields: Fields): Inherited {
    return new Inherited([...this.#chain, fields]);
  }

  get<T>(read: (fields: Fields) => T | undefined): T | undefined {
    return this.#chain.map(read).findLast((value) => value !== undefined);
  }
}
