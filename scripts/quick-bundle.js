// How the bundle for `kiln compile` and `kiln run` differs from the whole one. Those two often end
// within milliseconds, so whatever they load counts.

import { createRequire } from "node:module";

const OTHER_COMMANDS = /^\.\/(codec|doctor|grade|keys|problems|serve|setup|verify|worker)\.ts$/;
/** Node loads these only on request, and many a compile never calls them. */
const SELDOM_USED =
  /^node:(child_process|net|v8|worker_threads|fs\/promises|timers\/promises|stream\/consumers)$/;

const require = createRequire(import.meta.url);

/** A stand-in that loads the module when one of its exports is first read. */
function loadingLate(name) {
  const getters = Object.keys(require(name)).map(
    (key) => `get ${key}() { return require("${name}").${key}; }`,
  );
  return `module.exports = { ${getters.join()} };`;
}

function setup(build) {
  build.onResolve({ filter: OTHER_COMMANDS }, ({ kind, resolveDir }) =>
    kind === "dynamic-import" && resolveDir.endsWith("/src/cli") ? { external: true } : undefined,
  );
  build.onResolve({ filter: SELDOM_USED }, ({ path, namespace }) =>
    namespace === "late" ? { external: true } : { path, namespace: "late" },
  );
  build.onLoad({ filter: /./, namespace: "late" }, ({ path }) => ({ contents: loadingLate(path) }));
}

export const QUICK = { minify: true, lineLimit: 200, plugins: [{ name: "quick", setup }] };
