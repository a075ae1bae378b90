// node decode.mjs kiln|binary-parser|kaitai|views CAPTURE PACKETS_EACH GENERATED
//
// Prints the time to decode the capture in parts of that size, after a warm-up, and a sum of fields.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const [decoder, capture, packetsEach, generated] = process.argv.slice(2);

const words = (text) => text.split(" ").map((field) => field.split(":"));
const LAYOUT = {
  capture: words("magic:u4le major:u2le minor:u2le zone:u4le accuracy:u4le snap:u4le link:u4le"),
  packet: words(
    "seconds:u4le micros:u4le captured:u4le original:u4le ethernet:ethernet ip:ip udp:udp",
  ),
  ethernet: words("destination:6 source:6 type:u2be"),
  ip: words(
    "version:b4 words:b4 service:u1 length:u2be id:u2be flags:b3 fragment:b13 ttl:u1 protocol:u1 checksum:u2be source:u4be destination:u4be",
  ),
  udp: words("source:u2be destination:u2be length:u2be checksum:u2be"),
};

const DECODERS = {
  kiln: async () => (await import(generated)).decodeCapture,

  /** No decoder that gives each byte array as a `Uint8Array` can do less. It has no fields to sum. */
  views: () => (bytes) => {
    const [{ buffer }, views] = [bytes, []];
    for (let at = 24; at < bytes.length; at += 16 + bytes[at + 8]) {
      views.push(
        new Uint8Array(buffer, at + 16, 6),
        new Uint8Array(buffer, at + 22, 6),
        new Uint8Array(buffer, at + 58, bytes[at + 8] - 42),
      );
    }
    return { packets: [], views };
  },

  "binary-parser"() {
    const { Parser } = require("binary-parser");
    const build = (name) => {
      const parser = new Parser();
      for (const [field, type] of LAYOUT[name]) {
        if (type in LAYOUT) parser.nest(field, { type: build(type) });
        else if (Number(type)) parser.buffer(field, { length: Number(type) });
        else
          parser[type.replace(/^u(\d)/, (_, size) => `uint${size * 8}`).replace(/^b/, "bit")](
            field,
          );
      }
      // A length that is text is compiled in line, and is its fastest form.
      return name === "udp" ? parser.buffer("payload", { length: "length - 8" }) : parser;
    };
    const parser = build("capture").array("packets", { type: build("packet"), readUntil: "eof" });
    return (bytes) => parser.parse(bytes);
  },

  async kaitai() {
    const { KaitaiStream } = require("kaitai-struct");
    const types = Object.fromEntries(
      Object.entries(LAYOUT).map(([name, fields]) => [
        name,
        {
          seq: fields.map(([id, type]) =>
            Number(type) ? { id, size: Number(type) } : { id, type },
          ),
        },
      ]),
    );
    types.udp.seq.push({ id: "payload", size: "length - 8" });
    const { capture: root, ...rest } = types;
    root.seq.push({ id: "packets", type: "packet", repeat: "eos" });
    const files = await require("kaitai-struct-compiler").compile(
      "javascript",
      { meta: { id: "capture" }, ...root, types: rest },
      null,
      false,
    );
    const exports = {};
    // oxlint-disable-next-line typescript/no-implied-eval -- Kaitai gives its parser as text.
    new Function("exports", "require", files["Capture.js"])(exports, require);
    return (bytes) => new exports.Capture(new KaitaiStream(bytes.buffer));
  },
};

const decode = await DECODERS[decoder]();
// A plain array, as a Buffer's own `subarray` would slow the peers down.
const bytes = new Uint8Array(readFileSync(capture));

/** The capture cut into smaller ones. */
function split(packetsEach) {
  const parts = [];
  for (let at = 24; at < bytes.length; ) {
    const start = at;
    for (let count = 0; count < packetsEach && at < bytes.length; count++) at += 16 + bytes[at + 8];
    parts.push(new Uint8Array(Buffer.concat([bytes.subarray(0, 24), bytes.subarray(start, at)])));
  }
  return parts;
}

const parts = split(Number(packetsEach));
const [sample] = split(1000);
for (let round = 0; round < 100; round++) decode(sample);

let ms = 0;
let sum = 0;
for (const part of parts) {
  const start = performance.now();
  const { packets } = decode(part);
  ms += performance.now() - start;
  for (const { micros, ethernet, ip, udp } of packets)
    sum += micros + ethernet.source[5] + ip.fragment + ip.source + udp.payload.length;
}
console.log(ms, sum);
