// The one description of the API's messages: it validates requests, types the handlers and the
// command line, and becomes the OpenAPI document.

import Type, { type Static, type TSchema } from "typebox";
import { LIMITS } from "../build/refusal.ts";
import { EMITS } from "../build/request.ts";
import { BACKEND_FLAGS } from "../compiler/backends/index.ts";
import { ListingOptions } from "./listing-schemas.ts";

export const closed = { additionalProperties: false } as const;
export const oneOf = <const T extends string>(values: readonly T[], options: object = {}) =>
  Type.Unsafe<T>({ type: "string", enum: values, ...options });
const Sha256 = Type.String({ pattern: "^[0-9a-f]{64}$" });

const language = Type.String({
  maxLength: 100,
  description: "An id from /v1/languages. Of `source`, and of files whose extension does not tell.",
});
const emit = oneOf(EMITS, { description: "What to make; `ir` (LLVM) if absent." });
const target = Type.String({
  maxLength: 100,
  description: "`x86_64`, `aarch64`, `riscv64`, `wasm32`, or a triple.",
});
const flags = Type.Array(Type.String({ maxLength: LIMITS.flagLength }), {
  maxItems: LIMITS.flags,
  description: "Flags for C and C++, from an allow-list.",
});

export const entry = Type.String({
  maxLength: 1000,
  description:
    "A format of the .bgn file. With it, generated source is a whole program that decodes and encodes.",
});
export const lenient = Type.Boolean({
  description: "Lets a .bgn file with deferred constructs compile; reaching one is then a failure.",
});
const backendFlags = Type.Unsafe<Record<string, string>>({
  type: "object",
  ...closed,
  properties: Object.fromEntries(
    BACKEND_FLAGS.map(({ name, backend, description, pattern }) => [
      name,
      {
        type: "string",
        maxLength: 200,
        pattern: pattern?.source,
        description: `For emit=${backend}: ${description}.`,
      },
    ]),
  ),
});

export const Files = Type.Array(
  Type.Object(
    {
      name: Type.String(),
      content: Type.String(),
      encoding: Type.Optional(oneOf(["utf8", "base64"])),
    },
    closed,
  ),
  { description: "Sources, which are linked together, and headers." },
);

/** The fields of a JSON body that make a program. */
export const PROGRAM = {
  source: Type.Optional(
    Type.String({ description: "The text of a one-file program. Needs `language`." }),
  ),
  files: Type.Optional(Files),
  language: Type.Optional(language),
  optimize: Type.Optional(
    Type.Integer({
      minimum: 0,
      maximum: 3,
      description: "If absent, 0 to compile and 2 to run or grade.",
    }),
  ),
  flags: Type.Optional(flags),
};

/** The same as text, in the query or in the fields of a form. */
export const PROGRAM_QUERY = {
  language: Type.Optional(language),
  name: Type.Optional(
    Type.String({ description: "A file name for a body that is the source itself." }),
  ),
  optimize: Type.Optional(oneOf(["0", "1", "2", "3"])),
  flags: Type.Optional(flags),
};

export const CALLBACK = {
  callbackUrl: Type.Optional(
    Type.String({
      maxLength: 2048,
      description: "Gets a signed POST of the job once it has ended.",
    }),
  ),
};

export const CompileBody = Type.Object(
  {
    ...PROGRAM,
    ...CALLBACK,
    emit: Type.Optional(emit),
    target: Type.Optional(target),
    entry: Type.Optional(entry),
    lenient: Type.Optional(lenient),
    backendFlags: Type.Optional(backendFlags),
    listing: Type.Optional(ListingOptions),
    templates: Type.Optional(
      Type.Unsafe<Record<string, string>>({
        type: "object",
        additionalProperties: { type: "string", maxLength: LIMITS.templateLength },
        maxProperties: 64,
        description: "For each kind of IR node, a template that comes before the back end's own.",
      }),
    ),
  },
  { ...closed, examples: [{ language: "mc", source: "def twice(x) x * 2", emit: "ir" }] },
);

export const CompileQuery = Type.Object(
  {
    ...PROGRAM_QUERY,
    ...CALLBACK,
    emit: Type.Optional(emit),
    target: Type.Optional(target),
    entry: Type.Optional(entry),
    lenient: Type.Optional(oneOf(["true", "false"])),
  },
  closed,
);

export const Diagnostic = Type.Object({
  severity: oneOf(["error", "warning"]),
  code: Type.String(),
  message: Type.String(),
  file: Type.String(),
  line: Type.Integer({ minimum: 1 }),
  column: Type.Integer({ minimum: 1, description: "Counts code points." }),
  endLine: Type.Optional(Type.Integer()),
  endColumn: Type.Optional(Type.Integer()),
  help: Type.Optional(Type.String()),
  rendered: Type.String({ description: "For a terminal, with the source line and a caret." }),
});

export const CompileResult = Type.Object({
  id: Type.String(),
  cached: Type.Boolean({ description: "True if this request caused no work of its own." }),
  diagnostics: Type.Array(Diagnostic),
  artifact: Type.Optional(
    Type.Object(
      {
        name: Type.String(),
        size: Type.Integer(),
        sha256: Sha256,
        url: Type.String(),
        text: Type.Optional(
          Type.String({ description: "The content, if it is text of up to 256 MiB." }),
        ),
      },
      { description: "Absent if the program is wrong." },
    ),
  ),
});

const Strings = Type.Array(Type.String());

export const LanguageInfo = Type.Object({
  id: Type.String(),
  name: Type.String(),
  compiler: Type.String({ description: "With its version, if a worker is there to tell." }),
  version: Type.Optional(Type.String()),
  extensions: Strings,
  emits: Strings,
  targets: Strings,
  timeMultiplier: Type.Number(),
});

export const ArtifactParams = Type.Object({ sha256: Sha256 });
export const Bytes = Type.Unsafe<Uint8Array>({ type: "string", format: "binary" });

export const Problem = Type.Object({
  type: Type.String(),
  title: Type.String(),
  status: Type.Integer(),
  detail: Type.String(),
});

export function answer<const Content extends Record<string, TSchema>>(
  description: string,
  schemas: Content,
) {
  const entries = Object.entries(schemas).map(([mediaType, schema]) => [mediaType, { schema }]);
  return {
    description,
    content: Object.fromEntries(entries) as { [K in keyof Content]: { schema: Content[K] } },
  };
}

export const ACCEPTED = answer(
  "With `Prefer: respond-async`: accepted; `Location` names the job.",
  {
    "application/json": Type.Object({ id: Type.String() }),
  },
);

export const ERRORS = {
  "4xx": answer("The request is at fault (RFC 9457).", { "application/problem+json": Problem }),
  "5xx": answer("Kiln is at fault, or unavailable (RFC 9457).", {
    "application/problem+json": Problem,
  }),
};

export type CompileBody = Static<typeof CompileBody>;
export type CompileQuery = Static<typeof CompileQuery>;
export type CompileResult = Static<typeof CompileResult>;
export type Diagnostic = Static<typeof Diagnostic>;
export type LanguageInfo = Static<typeof LanguageInfo>;
export type Files = Static<typeof Files>;
export type Problem = Static<typeof Problem>;
