// `spans: {around}` of /v1/decode, which the Formats view is built on.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Kiln } from "../../src/client/index.ts";
import { ROOT, startServer } from "../support/kiln.ts";

const server = await startServer();
afterAll(() => server.remove());
const kiln = new Kiln({ url: server.url });

const outline = (source: string, data: Buffer, around = 0) =>
  kiln.decode({ source, entry: "A", data: data.toString("base64"), spans: { around } });

test.each([
  ["png", "Png", "indexed.png"],
  ["wav", "Wav", "float.wav"],
  ["pcap", "Capture", "udp.pcap"],
])(
  "of a small %s has every span, with the value that a full decode gives",
  async (name, entry, file) => {
    const source = readFileSync(join(ROOT, `examples/formats/${name}.bgn`), "utf8");
    const body = {
      source,
      entry,
      data: readFileSync(join(ROOT, "test/fixtures/files", file), "base64"),
    };
    const [full, { spans }] = await Promise.all([
      kiln.decode(body),
      kiln.decode({ ...body, spans: { around: 0 } }),
    ]);
    expect(spans).toMatchObject(full.spans!);
    for (const { path, kind, value, length } of spans!) {
      const held = path.match(/[^.[\]]+/g)!.reduce((outer, key) => outer[key], full.value);
      if (kind === "list") expect(length, path).toBe(held.length);
      else if (kind === "bytes")
        expect([value, length], path).toEqual([held.slice(0, 64), held.length / 2]);
      else if (kind === "format") expect(held, path).toBeTypeOf("object");
      else expect(value, path).toBe(held);
    }
  },
);

test("of a long list has its start, the elements around the byte, and the list after it", async () => {
  const data = Buffer.alloc(800_004);
  for (let index = 0; index < 200_000; index++) data.writeUInt32BE(index, 4 * index);
  const { spans } = await outline("format A:\n  many :[200000]u32\n  few :[2]u16", data, 400_002);
  const values = new Map(spans!.map(({ path, value }) => [path, value]));
  expect(spans![0]).toMatchObject({ path: "many", length: 200_000 });
  expect(spans!.length).toBeLessThan(21_000);
  expect(
    [0, 99_999, 100_000, 105_000, 50_000, 150_000].map((index) => values.get(`many[${index}]`)),
  ).toEqual([0, 99_999, 100_000, 105_000, undefined, undefined]);
  expect(values.get("few[1]")).toBe(0);
});

test("of a failure has the fields that were read, also at the end of a long list", async () => {
  const data = Buffer.alloc(100_000);
  data[99_999] = 1;
  const failure = await outline("format A:\n  items :[..]B\nformat B:\n  x :u8\n  y :u8(0)", data);
  expect(failure).toMatchObject({ field: "items[49999].y" });
  expect(failure.spans!.slice(-3).map(({ path }) => path)).toEqual([
    "items[49999]",
    "items[49999].x",
    "items[49999].y",
  ]);
});

test("leaves out a trial that failed, and takes names that its own code uses", async () => {
  const source =
    "format A:\n  match:\n    .. => m :Map\n    .. => thinOut :[2]u16\nformat Map:\n  x :[2]u16(0)";
  const { spans } = await outline(source, Buffer.from([0, 0, 0, 7]));
  expect(spans!.map(({ path, value }) => [path, value])).toEqual([
    ["thinOut", undefined],
    ["thinOut[0]", 0],
    ["thinOut[1]", 7],
  ]);
});
