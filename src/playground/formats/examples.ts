// The menu of the Formats view: each definition with a small file to go with it.

import pcap from "../../../examples/formats/pcap.bgn";
import png from "../../../examples/formats/png.bgn";
import wav from "../../../examples/formats/wav.bgn";

interface Example {
  readonly title: string;
  readonly note: string;
  readonly source: string;
  readonly hex: string;
}

export const FIRST_EXAMPLE: Example = {
  title: "PNG",
  note: "chunks and CRCs",
  source: png,
  hex: `89 50 4e 47 0d 0a 1a 0a 00 00 00 0d 49 48 44 52
00 00 00 08 00 00 00 06 08 03 00 00 00 c9 db 2f
c9 00 00 00 0c 50 4c 54 45 1c 19 17 d9 48 0f ff
a9 4d ff e8 a3 0f cb c0 77 00 00 00 1e 74 45 58
74 54 69 74 6c 65 00 41 20 66 6c 61 6d 65 2c 20
66 69 72 65 64 20 69 6e 20 61 20 6b 69 6c 6e 07
8d 66 40 00 00 00 1f 49 44 41 54 78 da 63 60 60
60 60 64 64 00 03 46 26 26 46 28 0d 61 31 32 31
33 a3 32 a0 6a 00 04 92 00 31 e1 5a d7 0c 00 00
00 00 49 45 4e 44 ae 42 60 82`,
};

export const EXAMPLES: readonly Example[] = [
  FIRST_EXAMPLE,
  {
    title: "WAV",
    note: "little-endian",
    source: wav,
    hex: `52 49 46 46 64 00 00 00 57 41 56 45 66 6d 74 20
10 00 00 00 01 00 01 00 40 1f 00 00 80 3e 00 00
02 00 10 00 64 61 74 61 40 00 00 00 00 00 f0 11
25 21 4e 2b e0 2e 4e 2b 25 21 f0 11 00 00 10 ee
db de b2 d4 20 d1 b2 d4 db de 10 ee 00 00 f0 11
25 21 4e 2b e0 2e 4e 2b 25 21 f0 11 00 00 10 ee
db de b2 d4 20 d1 b2 d4 db de 10 ee`,
  },
  {
    title: "pcap",
    note: "Ethernet, IPv4 and UDP",
    source: pcap,
    hex: `d4 c3 b2 a1 02 00 04 00 00 00 00 00 00 00 00 00
ff ff 00 00 01 00 00 00 00 f1 53 65 dc 05 00 00
32 00 00 00 32 00 00 00 02 00 00 00 00 02 02 00
00 00 00 01 08 00 45 00 00 24 00 01 40 00 40 11
b6 c4 c0 00 02 01 c0 00 02 02 c3 50 1b 58 00 10
00 00 68 6f 77 20 68 6f 74 3f 00 f1 53 65 b8 0b
00 00 36 00 00 00 36 00 00 00 02 00 00 00 00 01
02 00 00 00 00 02 08 00 45 00 00 28 00 02 40 00
40 11 b6 bf c0 00 02 02 c0 00 02 01 1b 58 c3 50
00 14 00 00 31 32 38 30 20 64 65 67 72 65 65 73`,
  },
  {
    title: "Start your own",
    note: "bits, an enum and a list",
    source: `enum Unit:
    :u4
    celsius = 1
    kelvin

format Reading:
    :"RD"
    unit :Unit
    is_firing :u1
    :u3(0)
    count :u8
    samples :[count]u16
`,
    hex: "52 44 18 03 02 58 03 b6 05 00",
  },
];
