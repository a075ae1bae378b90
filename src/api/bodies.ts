// The three forms of a program: JSON, a multipart form, or the source itself.

import { isUtf8 } from "node:buffer";
import multipart from "@fastify/multipart";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { type BuildOptions, LIMITS, unnamedSource } from "../build/request.ts";
import { quote } from "../compiler/source/wording.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { bodyTooLarge, HttpError, invalid } from "./problems.ts";
import { type CompileBody, CompileQuery } from "./schemas.ts";

export interface Program {
  readonly files: readonly InputFile[];
  readonly options: BuildOptions;
  readonly isJson: boolean;
}

const MAX_JSON_STRUCTURE = 128 * 1024;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];

type Fields = Record<string, unknown>;

export async function acceptBodies(app: FastifyInstance): Promise<void> {
  const parseJson = app.getDefaultJsonParser("error", "error");
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(
    "application/json",
    { parseAs: "buffer" },
    (request, body: Buffer, done) => {
      // Some clients name a content type on every request, even one without a body.
      if (body.length === 0 && request.method !== "POST") done(null);
      else if (hasTooManyValues(body))
        done(new HttpError(413, "the JSON has far more values than a request can use"));
      else if (isUtf8(body)) void parseJson(request, body.toString(), done);
      else
        done(
          new HttpError(
            400,
            "the body is not valid UTF-8; send other bytes with `encoding: base64`",
          ),
        );
    },
  );
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  await app.register(multipart, {
    preservePath: true,
    limits: {
      fileSize: LIMITS.requestBytes,
      fieldSize: 65_536,
      parts: LIMITS.files + LIMITS.flags + 16,
    },
  });
}

/** Parsing millions of tiny values would hold the server up for seconds; long strings cost little. */
function hasTooManyValues(json: Buffer): boolean {
  if (json.length <= MAX_JSON_STRUCTURE) return false;
  let outside = 0;
  for (let at = 0; at < json.length && outside <= MAX_JSON_STRUCTURE; at++, outside++) {
    if (json[at] !== QUOTE) continue;
    for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
  }
  return outside > MAX_JSON_STRUCTURE;
}

/** Makes options that were typed by hand fit the schema. */
export function tidyOptions(fields: Fields): void {
  for (const name of ["language", "emit"]) {
    if (typeof fields[name] === "string") fields[name] = fields[name].toLowerCase();
  }
  if (fields.flags !== undefined) {
    fields.flags = [fields.flags as string].flat().flatMap((text) =>
      text
        .split(/\s(?=-)/)
        .map((flag) => flag.trim())
        .filter(Boolean),
    );
  }
}

export async function readProgram(
  request: FastifyRequest<{ Querystring: CompileQuery }>,
): Promise<Program> {
  const { body = Buffer.alloc(0), query } = request;
  if (request.isMultipart()) return readForm(request);
  if (!Buffer.isBuffer(body)) return readJson(body as CompileBody, optionsOf(query));
  const file =
    query.name === undefined ? unnamed(body, query) : { name: query.name, content: body };
  return { files: [file], options: optionsOf(query), isJson: false };
}

function unnamed(content: Buffer, { language }: CompileQuery): InputFile {
  if (!language && content.toString("latin1", 0, 1) === "{") {
    throw new HttpError(
      400,
      "send JSON with `Content-Type: application/json`, or source with `?language=`",
    );
  }
  return unnamedSource(content, language);
}

function optionsOf({ language, emit, optimize, flags, target }: CompileQuery): BuildOptions {
  return { language, emit, optimize: Number(optimize ?? 0), flags, target };
}

/** What the body leaves out, the query may say. */
function readJson(body: CompileBody, query: BuildOptions): Program {
  const { source, files = [], templates } = body;
  const { language = query.language, emit = query.emit, optimize = query.optimize } = body;
  const { flags = query.flags, target = query.target } = body;
  const options = { language, emit, optimize, flags, target, templates };
  const inputs = files.map(({ name, content, encoding }): InputFile => {
    if (encoding === "base64" && !isBase64(content)) {
      throw new HttpError(400, `the content of ${quote(name)} is not base64`);
    }
    return { name, content: Buffer.from(content, encoding) };
  });
  if (source !== undefined) inputs.unshift(unnamedSource(Buffer.from(source), options.language));
  else if (inputs.length === 0)
    throw new HttpError(400, "send `source` with `language`, or `files`");
  return { files: inputs, options, isJson: true };
}

/** Buffer would skip what it cannot read, and so compile something that nobody sent. */
function isBase64(text: string): boolean {
  const digits = text.replace(/\s/g, "").replace(/==?$/, "");
  return digits.length % 4 !== 1 && !/[^\w+/-]/.test(digits);
}

async function readForm(request: FastifyRequest<{ Querystring: CompileQuery }>): Promise<Program> {
  if (Number(request.headers["content-length"]) > LIMITS.requestBytes) throw bodyTooLarge();
  const files: InputFile[] = [];
  const given = new Map<string, string[]>();
  let size = 0;
  try {
    for await (const part of request.parts()) {
      if (part.type === "field") {
        given.set(part.fieldname, [...(given.get(part.fieldname) ?? []), String(part.value)]);
        continue;
      }
      const content = await part.toBuffer();
      size += content.length;
      if (size > LIMITS.requestBytes || part.file.truncated) throw bodyTooLarge();
      files.push({ name: part.filename ?? "", content });
      // That is enough for the request to be refused, with the limit named.
      if (files.length > LIMITS.files) break;
    }
  } catch (error) {
    if (error instanceof HttpError || "statusCode" in (error as Error)) throw error;
    throw new HttpError(400, `the multipart body is malformed: ${(error as Error).message}`);
  }
  if (files.length === 0)
    throw new HttpError(400, "the form has no file; with curl, write `-F file=@NAME`");

  const fields = Object.fromEntries(
    [...given].map(([name, all]) => [name, all.length > 1 ? all : all[0]]),
  );
  tidyOptions(fields);
  if (fields.name)
    throw new HttpError(400, "in a form each file has its own name; with curl, add `;filename=`");
  const validate = request.compileValidationSchema(CompileQuery);
  if (!validate(fields)) throw invalid(validate.errors ?? [], "form");
  return { files, options: optionsOf({ ...request.query, ...fields }), isJson: false };
}
