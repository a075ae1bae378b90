// Bundles the TypeScript sources into dist/.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { buildPlayground } from "./build-playground.js";

process.chdir(`${import.meta.dirname}/..`);

const { outputFiles } = await build({
  entryPoints: {
    kiln: "src/cli/main.ts",
    "front-end-thread": "src/build/front-end-thread.ts",
    client: "src/client/index.ts",
    compiler: "src/compiler/index.ts",
    codegen: "src/compiler/codegen/index.ts",
  },
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  target: "node20.20",
  write: false,
});

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist/chunks", { recursive: true });
const hash = createHash("sha256");
for (const { path, contents } of outputFiles) {
  writeFileSync(path, contents, { mode: path.endsWith("/kiln.js") ? 0o755 : 0o644 });
  hash.update(contents);
}
for (const name of readdirSync("runtime").sort()) hash.update(readFileSync(`runtime/${name}`));

await buildPlayground();

// The hash is part of every cache key. This file comes last, as it marks the build as complete.
const { version } = JSON.parse(readFileSync("package.json", "utf8"));
writeFileSync("dist/build.json", JSON.stringify({ version, hash: hash.digest("hex") }));
