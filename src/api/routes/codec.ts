import type { FastifyReply, FastifyRequest } from "fastify";
import Type, { type Static, type TObject } from "typebox";
import { resolveCodec, toDecode, toEncode } from "../../judge/codec.ts";
import { decoded, decodedFiles } from "../bodies.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { HttpError } from "../problems.ts";
import {
  ACCEPTED,
  answer,
  closed,
  Diagnostic,
  entry,
  lenient,
  oneOf,
  PROBLEMS,
  PROGRAM,
} from "../schemas.ts";
import { checkServed, perform } from "../submitting.ts";

const DEFINITION = {
  source: Type.Optional(Type.String({ description: "The text of a one-file definition." })),
  files: PROGRAM.files,
  language: Type.Optional(oneOf(["bgn"])),
  entry,
  lenient: Type.Optional(lenient),
};
type Sent = Static<TObject<typeof DEFINITION>> & { data: string; spans?: boolean; value: unknown };

const data = Type.String({ description: "The bytes, in base64." });
const value = Type.Unknown({ description: "The format's fields as JSON." });
const common = { id: Type.String(), diagnostics: Type.Array(Diagnostic) };
const source = "format Point:\n  x :u8\n  y :u8";

const spans = Type.Array(
  Type.Object({ path: Type.String(), bitOffset: Type.Integer(), bitLength: Type.Integer() }),
);

const Failure = Type.Object({
  ...common,
  message: Type.String(),
  field: Type.Optional(Type.String({ description: "The path of the field at fault." })),
  offset: Type.Optional(Type.Integer({ description: "In bytes." })),
});

function schemaFor(operationId: string, summary: string, body: TObject, result: TObject) {
  return {
    summary,
    operationId,
    body: { content: { "application/json": { schema: body } } },
    response: {
      200: answer("It succeeded.", { "application/json": result }),
      202: ACCEPTED,
      422: answer("The data or the definition is at fault.", { "application/json": Failure }),
      ...PROBLEMS,
    },
  };
}

export function codecRoutes(app: App, dependencies: Dependencies): void {
  function handle(
    request: FastifyRequest,
    reply: FastifyReply,
    inputOf: (body: Sent) => Buffer,
  ): Promise<unknown> {
    if (request.isMultipart() || !request.body || Buffer.isBuffer(request.body)) {
      throw new HttpError(415, "send JSON, with `Content-Type: application/json`");
    }
    const body = request.body as Sent;
    const files = decodedFiles(body.files ?? []);
    if (body.source !== undefined)
      files.unshift({ name: "main.bgn", content: Buffer.from(body.source) });
    const task = {
      kind: "codec",
      files,
      entry: body.entry,
      lenient: body.lenient,
      input: inputOf(body),
    } as const;
    resolveCodec(task);
    checkServed(dependencies, dependencies.languages.get("javascript"));
    return perform(dependencies, reply, task, (json) => {
      reply.code(/^\{"id":"[^"]*","message"/.test(json.toString("latin1", 0, 200)) ? 422 : 200);
      return json;
    });
  }

  const decodeBody = Type.Object(
    {
      ...DEFINITION,
      data,
      spans: Type.Optional(Type.Boolean({ description: "False leaves them out." })),
    },
    { ...closed, examples: [{ source, entry: "Point", data: "AQI=" }] },
  );
  app.post<{ Body: unknown }>(
    "/v1/decode",
    {
      schema: schemaFor(
        "decode",
        "Decode bytes to JSON, with each field's position",
        decodeBody,
        Type.Object({ ...common, value, spans: Type.Optional(spans) }),
      ),
    },
    async (request, reply: FastifyReply) =>
      handle(request, reply, (body) =>
        toDecode(decoded(body.data, "base64", "`data`"), body.spans ?? true),
      ),
  );

  const encodeBody = Type.Object(
    { ...DEFINITION, value },
    { ...closed, examples: [{ source, entry: "Point", value: { x: 1, y: 2 } }] },
  );
  app.post<{ Body: unknown }>(
    "/v1/encode",
    {
      schema: schemaFor(
        "encode",
        "Encode JSON to bytes",
        encodeBody,
        Type.Object({ ...common, data }),
      ),
    },
    async (request, reply: FastifyReply) =>
      handle(request, reply, (body) =>
        toEncode(request.rawValue ?? Buffer.from(JSON.stringify(body.value))),
      ),
  );
}
