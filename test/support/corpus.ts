// The public .bgn corpus, which lives beside the project and may be absent.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { importsOf } from "../../src/compiler/index.ts";

const CORPUS =
  process.env.KILN_BGN_CORPUS ?? join(import.meta.dirname, "../../../shared/corpus/bgn");
export const hasCorpus = existsSync(join(CORPUS, "vectors.json"));
if (!hasCorpus) console.warn(`There is no .bgn corpus at ${CORPUS}, so its tests are skipped.`);

/** A definition, and then all that it imports. */
export function withImports(name: string, folder = CORPUS) {
  const texts = new Map([[name, readFileSync(join(folder, name), "utf8")]]);
  for (const [each, text] of texts) {
    for (const path of importsOf({ name: each, text }))
      texts.set(path, readFileSync(join(folder, path), "utf8"));
  }
  return Array.from(texts, ([each, text]) => ({ name: each, text }));
}

export function corpusFiles() {
  const rows = hasCorpus
    ? readFileSync(join(CORPUS, "upstream-status.tsv"), "utf8").trim().split("\n").slice(1)
    : [];
  return rows
    .map((row) => row.split("\t"))
    .map(([name = "", status]) => ({ name, isValid: status === "accepted" }));
}

export function corpusVectors() {
  const listed: Record<string, string>[] = hasCorpus
    ? JSON.parse(readFileSync(join(CORPUS, "vectors.json"), "utf8"))
    : [];
  return listed.map(({ name, source, format, input = "", must_fail }) => ({
    name,
    source,
    entry: format,
    mustFail: Boolean(must_fail),
    bytes: readFileSync(join(CORPUS, input)),
  }));
}
