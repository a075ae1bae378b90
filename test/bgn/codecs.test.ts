// Runs generated decoders and encoders in every language: on our own cases, on the corpus's vectors,
// and on damaged copies of both, where the languages must agree to the letter.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { seeded } from "../../bench/programs.ts";
import { corpusVectors, withImports } from "../support/corpus.ts";
import { inspectorOf, mutations, roundTripper, TARGETS } from "../support/targets.ts";

const FIXTURES = join(import.meta.dirname, "../fixtures/formats");
const SEED = Number(process.env.SEED ?? 1);
const MUTATIONS = 60 * Number(process.env.SCALE ?? 1);

/** See the fixtures' README for these lines. */
function ownCases(source: string) {
  const files = withImports(source, FIXTURES);
  return Array.from(
    files[0]?.text.matchAll(/^#> (\w+) ([\da-f ]*?) *(?:(=>|->) (.*))?$/gm) ?? [],
    ([name, entry = "", spaced = "", arrow, rest = ""]) => {
      const hex = spaced.replaceAll(" ", "");
      const answer = arrow === "=>" ? rest : `ok ${hex}`;
      return {
        name,
        source,
        files,
        entry,
        bytes: Buffer.from(hex, "hex"),
        answer,
        value: arrow === "->" ? JSON.parse(rest) : undefined,
      };
    },
  );
}

const cases = [
  ...readdirSync(FIXTURES)
    .filter((name) => name.endsWith(".bgn"))
    .flatMap(ownCases),
  ...corpusVectors().map(({ name, source, entry, bytes, mustFail }) => {
    const answer = mustFail
      ? expect.stringMatching(/^decode \w+.*: .* \(at byte \d+\)$/)
      : `ok ${bytes.toString("hex")}`;
    return { name, source, files: withImports(source), entry, bytes, answer, value: undefined };
  }),
];
const sources = [...new Set(cases.map(({ source }) => source))];
const codecs = sources.map((source) => {
  const own = cases.filter((each) => each.source === source);
  return { files: own[0]?.files ?? [], entries: [...new Set(own.map(({ entry }) => entry))] };
});
const inputs = cases.map(({ source, entry, bytes }) => ({
  module: sources.indexOf(source),
  entry,
  bytes,
}));
const random = seeded(SEED);
const damaged = inputs.flatMap((input) =>
  mutations(input.bytes, MUTATIONS, random).map((bytes) => ({ ...input, bytes })),
);

const drivers = new Map<string, ReturnType<typeof roundTripper>>();
const driverFor = (target: (typeof TARGETS)[number]) =>
  drivers.get(target) ??
  (drivers.set(target, roundTripper(target, codecs)).get(target) as ReturnType<
    typeof roundTripper
  >);

describe.each(TARGETS)("%s", { timeout: 300_000 }, (target) => {
  test(`gives the right answer to each of ${cases.length} cases`, async () => {
    const answers = await (await driverFor(target))(inputs);
    cases.forEach(({ name, answer }, index) => expect.soft(answers[index], name).toEqual(answer));
  });

  test.skipIf(target === "c")(
    `agrees with C on ${damaged.length} damaged inputs (seed ${SEED})`,
    async () => {
      const [own = [], expected = []] = await Promise.all(
        [target, "c" as const].map(async (each) => (await driverFor(each))(damaged)),
      );
      const differing = damaged.flatMap(({ entry, bytes }, index) =>
        own[index] === expected[index]
          ? []
          : { entry, input: bytes.toString("hex"), own: own[index], c: expected[index] },
      );
      expect(differing.slice(0, 5)).toEqual([]);
      expect(expected.filter((answer) => answer.startsWith("ok")).length).toBeGreaterThan(
        damaged.length / 10,
      );
    },
  );
});

test.each(cases.filter(({ answer }) => String(answer).startsWith("ok ")))(
  "$name survives JSON",
  async ({ files, entry, bytes, answer, value }) => {
    const inspector = inspectorOf(files, entry);
    const decoded = await inspector.decode(bytes);
    expect(decoded).toMatchObject({ value: value ?? {} });
    const encoded = await inspector.encode(decoded.value);
    expect(encoded).toEqual({ data: Buffer.from(answer.slice(3), "hex").toString("base64") });
  },
);
