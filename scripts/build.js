// Builds dist/ from the TypeScript sources:
//
//   kiln.js, front-end-thread.js   launchers, each of which starts its bundle in bundles/
//   lib/                           kiln/client, kiln/compiler and kiln/codegen
//   playground/                    the browser's page
//   NOTICES.txt                    the licences of the libraries in these

import { createHash, hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build } from "esbuild";
import { buildPlayground } from "./build-playground.js";
import { noticesFor } from "./notices.js";

process.chdir(`${import.meta.dirname}/..`);

const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const PROGRAMS = { kiln: "src/cli/main.ts", "front-end-thread": "src/build/front-end-thread.ts" };
const LIBRARIES = {
  client: "src/client/index.ts",
  compiler: "src/compiler/index.ts",
  codegen: "src/compiler/codegen/index.ts",
};

const FOR_NODE = { bundle: true, platform: "node", target: "node20.20" };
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

async function buildProgram([name, entry]) {
  const { outputFiles: bundles, metafile } = await build({
    ...AS_SCRIPT,
    entryPoints: [entry],
    // What every command needs is a devDependency, and so is bundled: finding it on disk is slow.
    external: Object.keys(dependencies),
    metafile: true,
    supported: { "dynamic-import": false },
    define: DIRNAME,
    banner: { js: '(function (require, __dirname, importModule, keepCode) { "use strict";' },
    footer: { js: "})" },
  });
  const text = asAscii(bundles[0].text);
  const [path, digest] = [`bundles/${name}.js`, hash("sha256", text)];
  write(`dist/${path}`, text);
  const { outputFiles: launchers } = await build({
    ...AS_SCRIPT,
    entryPoints: ["src/cli/launcher.ts"],
    define: { ...DIRNAME, BUNDLE: JSON.stringify(path), BUNDLE_HASH: JSON.stringify(digest) },
    banner: { js: "#!/usr/bin/env node" },
  });
  write(`dist/${name}.js`, launchers[0].contents, 0o755);
  return { digest, metafile };
}

rmSync("dist", { recursive: true, force: true });
write("dist/package.json", '{ "type": "commonjs" }\n');
write("dist/lib/package.json", '{ "type": "module" }\n');
const [programs, playground] = await Promise.all([
  Promise.all(Object.entries(PROGRAMS).map(buildProgram)),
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
write("dist/NOTICES.txt", noticesFor([...programs, playground]));

// The hash is part of every cache key. This file comes last, as it marks the build as complete.
const whole = createHash("sha256").update(programs.map(({ digest }) => digest).join());
for (const name of readdirSync("runtime").sort()) whole.update(readFileSync(`runtime/${name}`));
write("dist/build.json", JSON.stringify({ version, hash: whole.digest("hex") }));
