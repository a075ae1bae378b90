import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { seeded } from "../../bench/programs.ts";
import { compileFormats } from "../../src/compiler/index.ts";
import { randomDefinition } from "../support/format-model.ts";
import { ROOT } from "../support/kiln.ts";
import { generated, roundTripper, TARGETS } from "../support/targets.ts";

const seed = Number(process.env.SEED ?? 2027);
const scale = Number(process.env.SCALE ?? 1);

test(`the languages agree on random definitions (seed ${seed})`, { timeout: 300_000 }, async () => {
  const below = seeded(seed);
  const entries = ["F0", "F1", "F2", "F3"];
  const codecs = Array.from({ length: 8 * scale }, () => ({
    files: [{ name: "a.bgn", text: randomDefinition(below, entries.length) }],
    entries,
  }));
  const inputs = codecs.flatMap((_, module) =>
    Array.from({ length: 200 }, () => {
      const bytes = Buffer.from(
        Array.from({ length: below(80) }, () => [0, below(4), below(256), 255][below(4)] ?? 0),
      );
      return { module, entry: entries[below(entries.length)] ?? "", bytes };
    }),
  );
  const [expected = [], ...others] = await Promise.all(
    TARGETS.map(async (target) => (await roundTripper(target, codecs))(inputs)),
  );
  others.forEach((answers, index) => {
    const at = answers.findIndex((answer, each) => answer !== expected[each]);
    const { module, entry, bytes } = inputs[Math.max(at, 0)];
    expect(
      answers[at],
      `${TARGETS[index + 1]} on ${entry} ${bytes?.toString("hex")}\n${codecs[module]?.files[0]?.text}`,
    ).toBe(expected[at]);
  });
  expect(expected.filter((answer) => answer.startsWith("ok")).length).toBeGreaterThan(
    inputs.length / 20,
  );
});

const samples = ["test/fixtures/formats", "examples/formats"].flatMap((folder) =>
  readdirSync(join(ROOT, folder)).flatMap((name) =>
    name.endsWith(".bgn") ? readFileSync(join(ROOT, folder, name), "utf8") : [],
  ),
);
const other = {
  name: "imported/other.bgn",
  text: readFileSync(join(ROOT, "test/fixtures/formats/imported/other.bgn"), "utf8"),
};

test(`a damaged definition gives output or diagnostics, and never a crash (seed ${seed})`, () => {
  const below = seeded(seed);
  const outputs = ["c", "cpp", "zig", "typescript", "python", "ascii", "json"] as const;
  const outcomes = new Set<boolean>();
  for (let round = 0; round < 400 * scale; round++) {
    const tokens =
      (samples[below(samples.length)] ?? "").replace(/^#.*\n/gm, "").match(/\w+|\s+|[^]/g) ?? [];
    for (let edits = 1 + below(4); edits > 0; edits--) {
      // Most swaps are of one word for another, which gets past the parser.
      const at = below(tokens.length);
      const alike = tokens.filter(
        (token) =>
          below(8) === 0 ||
          (/^\w/.test(token) && /^\d/.test(token) === /^\d/.test(tokens[at] ?? "")),
      );
      if (/^\w/.test(tokens[at] ?? "") || below(6) === 0)
        tokens[at] = alike[below(alike.length)] ?? "";
    }
    const text = tokens.join("");
    const run = () =>
      compileFormats([{ name: "a.bgn", text }, other], {
        output: outputs[round % outputs.length] ?? "c",
        lenient: true,
      });
    const { value, diagnostics } = run();
    expect(value === undefined, text).toBe(
      diagnostics.some(({ severity }) => severity === "error"),
    );
    outcomes.add(value === undefined);
  }
  expect(outcomes.size).toBe(2);
});

test("CRLF, a byte order mark, blank lines and trailing spaces change nothing", () => {
  for (const text of samples) {
    const saved = `\uFEFF\n${text.replaceAll("\n", " \t\r\n\r\n")}`.trimEnd();
    const [clean, messy] = [text, saved].map((each) =>
      generated([{ name: "a.bgn", text: each }, other], { output: "c", lenient: true }),
    );
    expect(messy).toBe(clean);
  }
});
