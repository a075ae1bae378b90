// The budget of failed trials, which every language must spend alike.

import { expect, test } from "vitest";
import { roundTripper, TARGETS } from "../support/targets.ts";

const text = `
format Nest:
  :u8(1)
  match:
    ..:
      a :Nest
      :u8(2)
    ..:
      b :Nest
      :u8(3)
    .. => ..
format Item:
  match:
    .. => :u8(1)
    .. => :u8(2)
format Long:
  items :[..]Item
  first :Item(input = "\\x02")
`;

test.each(TARGETS)("%s bounds trials by the input's size", { timeout: 120_000 }, async (target) => {
  const files = [{ name: "trials.bgn", text }];
  const run = await roundTripper(target, [{ files, entries: ["Nest", "Long"] }]);
  const long = Buffer.alloc(10_000, 2);
  expect(
    await run([
      { module: 0, entry: "Nest", bytes: Buffer.alloc(37, 1) },
      { module: 0, entry: "Nest", bytes: Buffer.from([1, 1, 1, 3, 3]) },
      { module: 0, entry: "Long", bytes: long },
    ]),
  ).toEqual([
    "decode Nest: too many trials fail (at byte 1)",
    "ok 0101010303",
    `ok ${long.toString("hex")}`,
  ]);
});
