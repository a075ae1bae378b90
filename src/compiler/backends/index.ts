// The back ends that write source text. Importing this loads them all, which MC to LLVM need not.

import type { AnyBackend, FlagDeclaration } from "../codegen/backend.ts";
import { flagsOf } from "../codegen/flags.ts";
import { ascii } from "./ascii.ts";
import { c } from "./c/index.ts";
import { cpp } from "./cpp/index.ts";
import { python } from "./python/index.ts";
import { typescript } from "./typescript/index.ts";
import { zig } from "./zig/index.ts";

export const BACKENDS = { c, cpp, zig, typescript, python, ascii } satisfies Record<
  string,
  AnyBackend
>;

export type BackendName = keyof typeof BACKENDS;

/** Each flag is declared once, by its back end. The API's schema and the CLI's help come from this. */
export const BACKEND_FLAGS: readonly (FlagDeclaration & {
  readonly name: string;
  readonly backend: string;
})[] = Object.entries(BACKENDS).flatMap(([backend, each]) =>
  Object.entries(flagsOf(each)).map(([name, flag]) => ({ ...flag, name, backend })),
);
