// Proves that the toolchain and the sandbox work, by building a program that no cache has seen.

import { randomInt } from "node:crypto";
import { renderDiagnostics } from "../compiler/source/diagnostic.ts";
import { ToolchainError } from "../toolchain/discover.ts";
import type { Builder } from "./builder.ts";
import { resolveRequest, unnamedSource } from "./request.ts";

const PROGRAMS = {
  mc: (n: number) => `def main() printdln(${n})`,
  c: (n: number) => `#include <stdio.h>\nint main(void) { printf("${n}"); }`,
  cpp: (n: number) => `#include <cstdio>\nint main() { std::printf("${n}%p", (void *)new int); }`,
};

export async function selfCheck(builder: Builder, language: keyof typeof PROGRAMS): Promise<void> {
  const source = Buffer.from(PROGRAMS[language](randomInt(2 ** 47)));
  const { value, diagnostics } = await builder.build(
    resolveRequest([unnamedSource(source, language)], { emit: "executable" }),
  );
  if (!value)
    throw new ToolchainError(
      `a trial program did not build:\n${renderDiagnostics(diagnostics).trimEnd()}`,
    );
}
