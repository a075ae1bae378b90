// Builds dist/ from the TypeScript sources:
//
//   kiln.js, front-end-thread.js   launchers, which start what is in bundles/
//   lib/                           kiln/client, kiln/compiler and kiln/codegen
//   playground/                    the browser's page
//   NOTICES.txt                    the licences of the libraries in these

import { createHash, hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build } from "esbuild";
import { buildPlayground } from "./build-playground.js";
import { noticesFor } from "./notices.js";
import { QUICK, QUICK_COMMANDS } from "./quick-bundle.js";

process.chdir(`${import.meta.dirname}/..`);

const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const LIBRARIES = {
  client: "src/client/index.ts",
  compiler: "src/compiler/index.ts",
  codegen: "src/compiler/codegen/index.ts",
};

const FOR_NODE = {
  absWorkingDir: process.cwd(),
  bundle: true,
  platform: "node",
  target: "node20.20",
};
// Node 20 starts CommonJS sooner than a module, and can cache its code.
const AS_SCRIPT = { ...FOR_NODE, format: "cjs", write: false };
const DIRNAME = { "import.meta.dirname": "__dirname" };

function write(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

/** ASCII needs no decoding, and esbuild has already escaped all but regular expressions. */
function asAscii(code) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return code.replace(/[\u0080-\uffff]/g, escaped);
}

async function buildBundle(name, options) {
  const { outputFiles, metafile } = await build({
    ...AS_SCRIPT,
    // What the commands need at once is a devDependency, and so is bundled: finding it is slow.
    external: Object.keys(dependencies),
    supported: { "dynamic-import": false },
    define: DIRNAME,
    banner: { js: '(function (require, __dirname, importModule, keepCode) { "use strict";' },
    footer: { js: "})" },
    metafile: true,
    ...options,
  });
  const [path, text] = [`bundles/${name}.js`, asAscii(outputFiles[0].text)];
  write(`dist/${path}`, text);
  return { path, digest: hash("sha256", text), metafile };
}

/** `bundles` has one for `other`, and may have one for a command. */
async function buildLauncher(name, bundles) {
  const { outputFiles } = await build({
    ...AS_SCRIPT,
    entryPoints: ["src/cli/launcher.ts"],
    define: {
      ...DIRNAME,
      BUNDLES: JSON.stringify(bundles, [...Object.keys(bundles), "path", "digest"]),
    },
    banner: { js: "#!/usr/bin/env node" },
  });
  write(`dist/${name}.js`, outputFiles[0].contents, 0o755);
}

rmSync("dist", { recursive: true, force: true });
write("dist/package.json", '{ "type": "commonjs" }\n');
write("dist/lib/package.json", '{ "type": "module" }\n');
const entryPoints = ["src/cli/main.ts"];
const [whole, quick, thread, playground] = await Promise.all([
  buildBundle("kiln", { entryPoints }),
  buildBundle("kiln-quick", { entryPoints, ...QUICK }),
  buildBundle("front-end-thread", { entryPoints: ["src/build/front-end-thread.ts"] }),
  buildPlayground(),
  build({
    ...FOR_NODE,
    entryPoints: LIBRARIES,
    outdir: "dist/lib",
    format: "esm",
    splitting: true,
    packages: "external",
  }),
]);
const quickOnes = Object.fromEntries(QUICK_COMMANDS.map((command) => [command, quick]));
await buildLauncher("kiln", { other: whole, ...quickOnes });
await buildLauncher("front-end-thread", { other: thread });
write("dist/NOTICES.txt", noticesFor([whole, thread, playground]));

// The hash is part of every cache key. This file comes last, as it marks the build as complete.
const all = createHash("sha256").update(whole.digest + thread.digest);
for (const name of readdirSync("runtime").sort()) all.update(readFileSync(`runtime/${name}`));
write("dist/build.json", JSON.stringify({ version, hash: all.digest("hex") }));
