import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/kiln.ts";

const manual = readdirSync(join(ROOT, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const pages = ["README.md", "CHANGELOG.md", "test/fixtures/README.md", ...manual];

const read = (page: string) => readFileSync(join(ROOT, page), "utf8");
const proseOf = (page: string) => read(page).replace(/^```[^]*?^```/gm, "");
const found = (text: string, pattern: RegExp) =>
  Array.from(text.matchAll(pattern), ([, first = ""]) => first);

function linksOf(page: string) {
  return found(proseOf(page).replace(/`[^`]*`/g, "code"), /\]\(([^)\s]+)\)/g)
    .filter((link) => !/^https?:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split("#");
      return { link, anchor, target: path ? join(dirname(page), path) : page };
    });
}

/** As GitHub names them. */
function anchorsOf(page: string) {
  return found(proseOf(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

test.each(pages)("each link in %s leads to a file, and to a heading in it", (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) =>
      !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ link }) => link)).toEqual([]);
});

const OWN_FILE =
  /(?<![\w/.-])((?:bench|deploy|docs|examples|openapi|runtime|scripts|soak|src|test|workers)\/[\w./-]*\w)/g;

test.each(["README.md", ...manual])("each of Kiln's files that %s names exists", (page) => {
  expect(found(read(page), OWN_FILE).filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test("the README leads to every page", () => {
  const linked = linksOf("README.md").map(({ target }) => target);
  expect(manual.filter((page) => !linked.includes(page))).toEqual([]);
});
