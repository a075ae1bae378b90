// Bundles the browser page into dist/playground/. An asset's name has its hash, so it is cached for good.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, extname } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const FROM = "src/playground";
const TO = "dist/playground";

export async function buildPlayground() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: process.cwd(),
    entryPoints: [`${FROM}/main.tsx`, `${FROM}/styles/main.css`, `${FROM}/icon.svg`],
    entryNames: "[name]-[hash]",
    outdir: TO,
    loader: { ".bgn": "text", ".svg": "copy" },
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    write: false,
    metafile: true,
  });

  mkdirSync(TO, { recursive: true });
  let page = readFileSync(`${FROM}/index.html`, "utf8");
  for (const { path, contents } of outputFiles) {
    writeFileSync(`${path}.gz`, gzipSync(contents, { level: 9 }));
    page = page.replace(`{{${extname(path).slice(1)}}}`, `assets/${basename(path)}`);
  }
  writeFileSync(`${TO}/index.html`, page);
  return { metafile };
}
