// Proves that the toolchain and the sandbox work, by building a program that no cache has seen.

import { randomInt } from "node:crypto";
import { renderDiagnostics } from "../compiler/source/diagnostic.ts";
import { ToolchainError } from "../toolchain/discover.ts";
import type { Builder } from "./builder.ts";
import { resolveRequest, unnamedSource } from "./request.ts";

export async function selfCheck(builder: Builder): Promise<void> {
  const source = Buffer.from(`def main() printdln(${randomInt(2 ** 47)})`);
  const { value, diagnostics } = await builder.build(
    resolveRequest([unnamedSource(source, "mc")], { emit: "executable" }),
  );
  if (!value)
    throw new ToolchainError(
      `a trial program did not build:\n${renderDiagnostics(diagnostics).trimEnd()}`,
    );
}
