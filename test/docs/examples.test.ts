import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { checkout } from "../support/checkout.ts";
import { ROOT, startServer } from "../support/kiln.ts";

const server = await startServer();
afterAll(() => server.remove());
// Whatever happens, npx must not turn to the registry.
const { shell, cwd } = checkout({ npm_config_offline: "true", npm_config_yes: "false" });

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const blocksOf = (page: string, language: string) =>
  read(page)
    .split(/^```/m)
    .filter((part, index) => index % 2 === 1 && part.startsWith(`${language}\n`))
    .map((block) => block.slice(language.length + 1));
const linesOf = (page: string) => blocksOf(page, "sh").join("").trim().split("\n");

const readme = linesOf("README.md");
const isScript = (line: string) => line.startsWith("npm ");
const PRINTS: Record<string, RegExp> = {
  "/v1/compile": /^define i64 @fib\(i64 %n\)/m,
  "kiln run": /^34\n55\ncalls: \d+\n$/m,
  "./gcd": /^21 in 4 steps\n$/,
  "kiln grade": /^student-1\S* +accepted[^]*^5 submissions/m,
  "--emit typescript": /^export function decodePng\(/m,
  "kiln decode": /"channels": 2/,
  "kiln doctor": /^ok +MC: /m,
};

test("the README starts with the package's own two commands", () => {
  const names = readme.filter(isScript).map((line) => line.split(" ")[1]);
  expect(names).toEqual(["start", "test"]);
  expect(Object.keys(JSON.parse(read("package.json")).scripts)).toEqual(
    expect.arrayContaining(names),
  );
});

test.each(readme.filter((line) => !isScript(line)))("README: %s", async (line) => {
  const [, printed] = Object.entries(PRINTS).find(([words]) => line.includes(words)) ?? [];
  expect(printed, "say in PRINTS what this example prints").toBeDefined();
  expect(await shell(line.replace("localhost:8080", server.url))).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(printed as RegExp),
  });
});

test("the program in mc.md prints what the page says", async () => {
  writeFileSync(join(cwd, "fib.mc"), blocksOf("docs/mc.md", "mc").join(""));
  const { stdout } = await shell(linesOf("docs/mc.md").join("\n"));
  expect(stdout).toMatch(/^6765\n[^]*define i64 @fib/);
});

test("the definition in bgn.md compiles and decodes", async () => {
  writeFileSync(join(cwd, "reading.bgn"), blocksOf("docs/bgn.md", "bgn").join(""));
  writeFileSync(join(cwd, "packet.bin"), "RD\x20\x01\x2c\x01hi\0");
  const { stdout } = await shell(linesOf("docs/bgn.md").join("\n"));
  expect(stdout).toMatch(/function decodeReading[^]*"kelvin"[^]*300[^]*"note": "6869"/);
});
