// How the bundle for the quick commands differs from the whole one. Those often end within
// milliseconds, so whatever they load counts.

import { createRequire } from "node:module";

export const QUICK_COMMANDS = ["compile", "run", "decode", "encode"];
const OTHER_COMMANDS = /^\.\/(doctor|grade|keys|problems|serve|setup|verify|worker)\.ts$/;
/** These take long to load, and many a compile never calls them. */
const SELDOM_USED =
  /^(node:(child_process|net|v8|worker_threads|fs\/promises|timers\/promises|stream\/consumers)|lru-cache)$/;

const require = createRequire(import.meta.url);

/** A stand-in that loads the module when one of its exports is first read. */
function loadingLate(name) {
  const getters = Object.keys(require(name)).map(
    (key) => `get ${key}() { return require("${name}").${key}; }`,
  );
  return `module.exports = { ${getters.join()} };`;
}

/** A stand-in that keeps only the exports in use. `import * as fs` would copy all, for each file. */
function asModule(name) {
  const exports = Object.keys(require(name)).map(
    (key) => `export const ${key} = /* @__PURE__ */ pick("${key}");`,
  );
  return `const pick = (key) => require("${name}")[key];\n${exports.join("\n")}`;
}

function setup(build) {
  build.onResolve({ filter: OTHER_COMMANDS }, ({ kind, resolveDir }) =>
    kind === "dynamic-import" && resolveDir.endsWith("/src/cli") ? { external: true } : undefined,
  );
  for (const [filter, standIn] of [
    [SELDOM_USED, loadingLate],
    [/^node:fs$/, asModule],
  ]) {
    const namespace = standIn.name;
    build.onResolve({ filter }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace } : undefined,
    );
    build.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: standIn(path),
      resolveDir: import.meta.dirname,
    }));
  }
}

export const QUICK = { minify: true, lineLimit: 200, plugins: [{ name: "quick", setup }] };
