// The real pipeline, in the test's own process.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll } from "vitest";
import { Builder } from "../../src/build/builder.ts";
import { type BuildOptions, resolveRequest } from "../../src/build/request.ts";
import { renderDiagnostics } from "../../src/compiler/index.ts";
import { Cache } from "../../src/store/cache.ts";
import { findToolchain } from "../../src/toolchain/discover.ts";
import { run, temporaryFolder } from "./kiln.ts";

export const toolchain = findToolchain(process.env.KILN_LLVM_DIR);

export type Files = Record<string, string | Buffer>;

export function requestFor(files: Files, options: BuildOptions = {}) {
  const inputs = Object.entries(files).map(([name, text]) => ({
    name,
    content: Buffer.from(text),
  }));
  return resolveRequest(inputs, options);
}

/** Call this outside a test: the builder closes when the enclosing suite ends. */
export function useBuilder({
  startAhead = true,
  cpuSeconds = 60,
  tools = toolchain,
  folder = temporaryFolder(),
} = {}) {
  const builder = new Builder(tools, new Cache(folder, 2 ** 31), {
    slots: 2,
    startAhead,
    cpuSeconds,
  });
  afterAll(() => builder.close());

  const build = (files: Files, options?: BuildOptions, signal?: AbortSignal) =>
    builder.build(requestFor(files, options), signal);
  async function artifact(files: Files, options?: BuildOptions) {
    const { value, diagnostics } = await build(files, options);
    if (!value) throw new Error(renderDiagnostics(diagnostics));
    return value;
  }
  async function execute(files: Files, options?: BuildOptions, input: string | Buffer = "") {
    return run(save(await artifact(files, { ...options, emit: "executable" })), [], { input });
  }
  return { builder, folder, build, artifact, execute };
}

export function save(content: Buffer | string, name = "program"): string {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, content, { mode: 0o755 });
  return path;
}

export function llvmTool(name: string, args: readonly string[], input: string | Buffer = "") {
  return run(`${toolchain.llvm}/bin/${name}`, args, { input });
}

/** Keeps clang busy until a limit stops it. */
export const ENDLESS_CPP = `
  constexpr long spin() { long n = 0; for (long i = 0; i < 1L << 60; i++) n ^= i; return n; }
  static_assert(spin() != 1);`;
export const ENDLESS_FLAGS = ["-fconstexpr-steps=999999999"];
