// .bgn files through the command line and the HTTP API.

import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { client } from "../support/http.ts";
import {
  type Env,
  environment,
  KILN,
  ROOT,
  run,
  startServer,
  temporaryFolder,
} from "../support/kiln.ts";

const server = await startServer();
const { post, compile, send } = client(server);
afterAll(() => server.remove());

function workspace(env: Env = {}) {
  const cwd = temporaryFolder();
  for (const folder of ["examples", "test/fixtures/files", "test/fixtures/formats"])
    cpSync(join(ROOT, folder), cwd, { recursive: true });
  const options = { cwd, env: environment({ KILN_DATA_DIR: join(cwd, "data"), ...env }) };
  const shell = (line: string) =>
    run(
      "bash",
      ["-c", `set -o pipefail; kiln() { "${process.execPath}" "${KILN}" "$@"; }; ${line}`],
      options,
    );
  return { shell, save: (name: string, text: string) => writeFileSync(join(cwd, name), text) };
}

describe.each<[string, Env]>([
  ["without a server", {}],
  ["with a server", { KILN_URL: server.url }],
])("%s", (_, env) => {
  const { shell } = workspace(env);

  test("imports are read from the disk, and a failure names the field and the offset", async () => {
    const decode = (hex: string) =>
      shell(`printf '${hex.replace(/../g, "\\x$&")}' | kiln decode layouts.bgn Windows --spans`);
    const { value, spans } = JSON.parse((await decode("020001aabb010002")).stdout);
    expect(value.rest).toEqual({ left: 1, right: "two" });
    expect(spans).toContainEqual({ path: "rest.right", bitOffset: 56, bitLength: 8 });
    expect(await decode("020001aabb0100")).toMatchObject({
      status: 1,
      stdout: "",
      stderr: "kiln: rest.right: the input ends too soon (at byte 7)\n",
    });
  });

  test("an executable decodes and encodes its input", async () => {
    const line =
      "kiln compile formats/png.bgn --entry Png --emit executable -O2 -o png && ./png < deep.png | cmp - deep.png && head -c 20 deep.png | ./png";
    expect(await shell(line)).toMatchObject({
      status: 1,
      stderr: "error: Chunk.raw: the input ends too soon (at byte 16)\n",
    });
  });

  test("a back end's flags arrive", async () => {
    expect(
      (await shell("kiln compile formats/wav.bgn -e cpp --backend-flag namespace=a::b")).stdout,
    ).toContain("namespace a::b {");
    expect((await shell("kiln compile fib.mc -e c --backend-flag 'prefix=a;'")).stderr).toMatch(
      /prefix/,
    );
  });
});

describe("the examples", () => {
  const { shell } = workspace({ KILN_URL: server.url });
  const FORMATS: Record<string, string> = { png: "Png", wav: "Wav", pcap: "Capture" };
  const FACTS: Record<string, object> = {
    "indexed.png": {
      chunks: expect.arrayContaining([
        expect.objectContaining({
          header: expect.objectContaining({ width: 12, height: 7, color_type: "indexed" }),
        }),
      ]),
    },
    "stereo.wav": {
      chunks: [{ encoding: { codec: "pcm", channels: 2, sample_rate: 8000 } }, { size: 320 }],
    },
    "udp.pcap": {
      packets: [
        { frame: { ip: { udp: { destination_port: 45871, payload: "68656c6c6f" } } } },
        {},
        {},
      ],
    },
  };

  test.each(readdirSync(join(ROOT, "test/fixtures/files")))("round-trip %s", async (name) => {
    const extension = name.split(".")[1] ?? "";
    const format = `formats/${extension}.bgn ${FORMATS[extension]}`;
    const { status, stdout, stderr } = await shell(
      `kiln decode ${format} ${name} -o ${name}.json && kiln encode ${format} ${name}.json | cmp - ${name} && cat ${name}.json`,
    );
    expect([status, stderr]).toEqual([0, ""]);
    expect(JSON.parse(stdout)).toMatchObject(FACTS[name] ?? {});
  });
});

describe("the API", () => {
  const source =
    "format A:\n  kind :u8\n  match kind:\n    0 => n :u8\n    1 => n :u16\n  items :[n]u8";
  const encode = (value: object) => post("/v1/encode", { source, entry: "A", value });

  test("encodes whatever it has decoded, however many values that has", async () => {
    const definition = { source: "format A:\n  __proto__ :u8\n  value :[..]i16", entry: "A" };
    const data = Buffer.alloc(400_001, "\x12\xf4\x07", "latin1").toString("base64");
    const { body } = await post("/v1/decode", { ...definition, data, spans: false });
    expect([body.value.value.length, body.spans]).toEqual([200_000, undefined]);
    const again = await post("/v1/encode", { value: body.value, ...definition });
    expect([again.status, again.body.data === data]).toEqual([200, true]);
  });

  test("refuses a value that is no JSON, or too large for its float", async () => {
    const encodeText = async (value: string) => {
      const body = `{"source": "format A:\\n  f :f32", "entry": "A", "value": ${value}}`;
      const answer = await send("/v1/encode", {
        method: "POST",
        body,
        headers: { "content-type": "application/json" },
      });
      return [answer.status, ((await answer.json()) as { message: string }).message];
    };
    expect(await encodeText('{"f": tru}')).toEqual([422, "is not valid JSON"]);
    expect(await encodeText('{"f": 1e300}')).toEqual([422, "does not fit f32"]);
  });

  test("decodes, and encodes", async () => {
    const { status, body } = await post("/v1/decode", {
      source,
      language: "bgn",
      entry: "A",
      data: "AAH/",
    });
    expect([status, body.value, body.spans[2]]).toEqual([
      200,
      { kind: 0, $variant: "n_0", n: 1, items: "ff" },
      { path: "items", bitOffset: 16, bitLength: 8 },
    ]);
    expect(await encode(body.value)).toMatchObject({ status: 200, body: { data: "AAH/" } });
  });

  test("lets the conditions choose a variant that the JSON does not name", async () => {
    expect((await encode({ kind: 1, n: 1, items: "ff" })).body.data).toBe("AQAB/w==");
    expect((await encode({ kind: 0, n: 1, items: "ff" })).body.data).toBe("AAH/");
  });

  test.each([
    [
      { kind: 0, n: 2, items: "ff" },
      { field: "items", offset: 2, message: "must have n elements" },
    ],
    [
      { kind: 256, n: 0, items: "" },
      { field: "kind", message: "does not fit u8" },
    ],
    [
      { kind: 1, $variant: "n_0", n: 0, items: "" },
      { message: expect.stringContaining("variant") },
    ],
    [
      { kind: 0, n: 0 },
      { field: "items", message: "is missing" },
    ],
    [{ kind: 0, n: 0, items: "", itmes: "" }, { field: "itmes" }],
    [
      { kind: 0, n: 1, items: "zz" },
      { field: "items", message: expect.stringContaining("hex") },
    ],
  ])("refuses to encode %j", async (value, body) => {
    expect(await encode(value)).toMatchObject({ status: 422, body });
  });

  test("stops a definition that loops for ever, and explains one that is wrong", async () => {
    const decode = (text: string, entry = "A") =>
      post("/v1/decode", { source: text, entry, data: "" });
    expect(await decode("format A:\n  for:\n    ..")).toMatchObject({
      status: 422,
      body: { message: expect.stringContaining("may never end") },
    });
    expect(await decode("format A:\n  x :B")).toMatchObject({
      status: 422,
      body: { diagnostics: [{ line: 2, column: 6 }] },
    });
    expect(await decode("format Apple:\n  ..", "Aple")).toMatchObject({
      status: 422,
      body: { diagnostics: [{ message: expect.stringContaining("`Apple`") }] },
    });
    expect((await post("/v1/decode", { source, entry: "A", data: "!" })).status).toBe(400);
  });

  test("compiles, and keeps each option in the cache's key", async () => {
    const program = { language: "bgn", source: "format A:\n  x :B", emit: "python" };
    expect((await compile(program)).status).toBe(422);
    const { body } = await compile({ ...program, lenient: true });
    expect([body.artifact.name, body.diagnostics[0].severity]).toEqual(["main.py", "warning"]);
    expect((await compile({ ...program, lenient: true, entry: "A" })).body.artifact.text).toContain(
      "__main__",
    );
    expect(
      (await compile({ ...program, lenient: true, templates: { Fail: "oops({{message}})" } })).body
        .artifact.text,
    ).toContain('oops("unknown type');
    expect(
      await (
        await send("/v1/compile?language=bgn&emit=ir&lenient=true", {
          method: "POST",
          body: program.source,
        })
      ).text(),
    ).toContain("@A_decode");
  });

  test.each([
    ["/v1/compile", { language: "bgn", source, emit: "executable" }, /needs an `entry`/],
    ["/v1/compile", { language: "mc", source: "1", emit: "ascii" }, /for .bgn files/],
    ["/v1/compile", { language: "c", source: "", emit: "python" }, /one MC file/],
    [
      "/v1/compile",
      { language: "bgn", source, emit: "c", backendFlags: { prefix: "a b" } },
      /prefix/,
    ],
    ["/v1/run", { language: "bgn", source }, /not a program to run/],
  ])("%s refuses %j", async (path, request, detail) => {
    expect(await post(path, request)).toMatchObject({
      status: 400,
      body: { detail: expect.stringMatching(detail) },
    });
  });
});

test("each step of the tutorial prints what it shows", async () => {
  const { shell, save } = workspace();
  const page = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8");
  const blocks = (language: string) =>
    Array.from(
      page.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm")),
      ([, text]) => text,
    );
  save("ping.bgn", blocks("bgn").join(""));
  expect(blocks("js")).toHaveLength(3);
  for (const [index, code] of blocks("js").entries()) {
    save("mine.mjs", code);
    const { stdout, stderr } = await shell(blocks("sh").join(""));
    expect([stderr, stdout.trim()]).toEqual(["", blocks("text")[index]?.trim()]);
  }
  expect(
    (await shell("kiln compile formats/wav.bgn --backend backends/markdown.mjs")).stdout,
  ).toContain("It checks `channels >= 1`.");
  expect((await shell("kiln compile ping.bgn --emit python --trace")).stderr).toMatch(
    /2:5 +Let by python template/,
  );
});
