import type { FastifyReply, FastifyRequest } from "fastify";
import type { TObject } from "typebox";
import { resolveCodec, toDecode, toEncode } from "../../judge/codec.ts";
import { decoded, decodedFiles } from "../bodies.ts";
import { CodecFailure, DecodeBody, Decoded, EncodeBody, Encoded } from "../codec-schemas.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { HttpError } from "../errors.ts";
import { ACCEPTED, answer, ERRORS, Problem } from "../schemas.ts";
import { perform } from "../submitting.ts";

type Sent = DecodeBody & EncodeBody;

function schemaFor(operationId: string, summary: string, body: TObject, result: TObject) {
  return {
    summary,
    operationId,
    body: { content: { "application/json": { schema: body } } },
    response: {
      200: answer("It succeeded.", { "application/json": result }),
      202: ACCEPTED,
      422: answer("The data or the definition is at fault.", {
        "application/json": CodecFailure,
        "application/problem+json": Problem,
      }),
      ...ERRORS,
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
    return perform(dependencies, reply, task, ["javascript"], (json) => {
      reply.code(/^\{"id":"[^"]*","message"/.test(json.toString("latin1", 0, 200)) ? 422 : 200);
      return json;
    });
  }

  app.post<{ Body: unknown }>(
    "/v1/decode",
    {
      schema: schemaFor(
        "decode",
        "Decode bytes to JSON, with each field's position",
        DecodeBody,
        Decoded,
      ),
    },
    async (request, reply: FastifyReply) =>
      handle(request, reply, (body) =>
        toDecode(decoded(body.data, "base64", "`data`"), body.spans ?? true),
      ),
  );

  app.post<{ Body: unknown }>(
    "/v1/encode",
    {
      schema: schemaFor("encode", "Encode JSON to bytes", EncodeBody, Encoded),
    },
    async (request, reply: FastifyReply) =>
      handle(request, reply, (body) =>
        toEncode(request.rawValue ?? Buffer.from(JSON.stringify(body.value))),
      ),
  );
}
