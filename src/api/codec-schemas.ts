// The messages of decoding and encoding.

import Type, { type Static } from "typebox";
import { CALLBACK, closed, Diagnostic, entry, lenient, oneOf, PROGRAM } from "./schemas.ts";

const DEFINITION = {
  source: Type.Optional(Type.String({ description: "The text of a one-file definition." })),
  files: PROGRAM.files,
  language: Type.Optional(oneOf(["bgn"])),
  entry,
  lenient: Type.Optional(lenient),
  ...CALLBACK,
};

const data = Type.String({ description: "The bytes, in base64." });
const value = Type.Unknown({ description: "The format's fields as JSON." });
const common = { id: Type.String(), diagnostics: Type.Array(Diagnostic) };
const source = "format Point:\n  x :u8\n  y :u8";

export const DecodeBody = Type.Object(
  {
    ...DEFINITION,
    data,
    spans: Type.Optional(
      Type.Union([
        Type.Boolean({ description: "False leaves them out." }),
        Type.Object(
          { around: Type.Integer({ minimum: 0, description: "The offset of a byte." }) },
          {
            ...closed,
            description:
              "An outline in place of `value`: spans with values, and long lists thinned except around that byte.",
          },
        ),
      ]),
    ),
  },
  { ...closed, examples: [{ source, entry: "Point", data: "AQI=" }] },
);

export const EncodeBody = Type.Object(
  { ...DEFINITION, value },
  { ...closed, examples: [{ source, entry: "Point", value: { x: 1, y: 2 } }] },
);

const spans = Type.Array(
  Type.Object({
    path: Type.String(),
    bitOffset: Type.Integer(),
    bitLength: Type.Integer(),
    kind: Type.Optional(
      oneOf(["int", "float", "bool", "enum", "bytes", "list", "format"], {
        description: "In an outline.",
      }),
    ),
    value: Type.Optional(Type.Unknown({ description: "In an outline. Of bytes, the first 32." })),
    length: Type.Optional(Type.Integer({ description: "In an outline, of a list or of bytes." })),
  }),
);

export const Decoded = Type.Object({
  ...common,
  value: Type.Optional(value),
  spans: Type.Optional(spans),
});
export const Encoded = Type.Object({ ...common, data });

export const CodecFailure = Type.Object({
  ...common,
  message: Type.String(),
  field: Type.Optional(Type.String({ description: "The path of the field at fault." })),
  offset: Type.Optional(Type.Integer({ description: "In bytes." })),
  spans: Type.Optional(spans),
});

export type DecodeBody = Static<typeof DecodeBody>;
export type EncodeBody = Static<typeof EncodeBody>;
export type CodecFailure = Static<typeof CodecFailure>;
export type DecodeResult = Static<typeof Decoded> | CodecFailure;
export type EncodeResult = Static<typeof Encoded> | CodecFailure;
