// The three forms of a program: JSON, a multipart form, or the source itself.

import { isUtf8 } from "node:buffer";
import multipart from "@fastify/multipart";
import type { FastifyInstance, FastifyRequest, HookHandlerDoneFunction } from "fastify";
import type { Static, TObject } from "typebox";
import { LIMITS } from "../build/refusal.ts";
import { type ProgramOptions, unnamedSource } from "../build/request.ts";
import { quote } from "../compiler/source/wording.ts";
import { asBuffer, type InputFile } from "../sandbox/staging.ts";
import type { Languages } from "../toolchain/languages.ts";
import { bodyTooLarge, HttpError, invalid } from "./errors.ts";
import { cutMember, hasTooManyValues, MAX_STRUCTURE_KIB } from "./raw-json.ts";
import type { Files, PROGRAM, PROGRAM_QUERY } from "./schemas.ts";

declare module "fastify" {
  interface FastifyRequest {
    /** The `value` of a request to encode, as JSON text. Only the sandbox parses it. */
    rawValue: Buffer | undefined;
    /** What was sent besides `body`. A form's own bytes will not do, as its boundary differs with each try. */
    otherBytes: readonly (Buffer | string)[] | undefined;
  }
}

type ProgramBody = Static<TObject<typeof PROGRAM>>;
type ProgramQuery = Static<TObject<typeof PROGRAM_QUERY>>;

export interface Sent<Query, Body> {
  readonly files: readonly InputFile[];
  readonly options: ProgramOptions;
  /** With the fields of a form. */
  readonly query: Query;
  readonly json?: Body;
  /** A form's file that is called `stdin`. */
  readonly stdinPart?: Buffer | undefined;
}

const MAX_FIELD_BYTES = 65_536;

type Fields = Record<string, unknown>;

export async function acceptBodies(app: FastifyInstance): Promise<void> {
  const parseJson = app.getDefaultJsonParser("error", "error");
  app.decorateRequest("rawValue", undefined).decorateRequest("otherBytes", undefined);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(
    "application/json",
    { parseAs: "buffer" },
    (request, whole: Buffer, done) => {
      const cut = request.url.startsWith("/v1/encode") ? cutMember(whole, "value") : undefined;
      const body = cut?.rest ?? whole;
      request.rawValue = cut?.member;
      if (cut?.member) request.otherBytes = [cut.member];
      // Some clients name a content type on every request, even one without a body.
      if (body.length === 0 && request.method !== "POST") done(null);
      else if (hasTooManyValues(body))
        done(
          new HttpError(
            413,
            `the JSON has far more values than a request can use: over ${MAX_STRUCTURE_KIB} KiB besides its strings and white space`,
          ),
        );
      else if (isUtf8(whole)) void parseJson(request, body.toString(), done);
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
      fieldSize: MAX_FIELD_BYTES,
      parts: LIMITS.files + LIMITS.flags + 16,
    },
  });
}

/** Makes options that were typed by hand fit the schema. */
function tidyOptions(fields: Fields): void {
  for (const name of ["language", "emit", "report"]) {
    if (typeof fields[name] === "string") fields[name] = fields[name].toLowerCase();
  }
  if (fields.args !== undefined) fields.args = [fields.args].flat();
  if (fields.flags !== undefined) {
    fields.flags = [fields.flags as string].flat().flatMap((text) =>
      text
        .split(/\s(?=-)/)
        .map((flag) => flag.trim())
        .filter(Boolean),
    );
  }
}

export function tidyQuery(
  { query }: FastifyRequest,
  _reply: unknown,
  done: HookHandlerDoneFunction,
): void {
  tidyOptions(query as Fields);
  done();
}

/** `schema` is that of the query, which a form's fields must fit too. */
export async function readProgram<Query extends ProgramQuery, Body extends ProgramBody>(
  request: FastifyRequest,
  schema: TObject,
  languages: Languages,
): Promise<Sent<Query, Body>> {
  const { body = Buffer.alloc(0) } = request;
  const query = request.query as Query;
  if (request.isMultipart()) return readForm(request, schema);
  if (!Buffer.isBuffer(body)) return readJson(body as Body, query, languages);
  const file =
    query.name === undefined
      ? unnamed(body, query, languages)
      : { name: query.name, content: body };
  return { files: [file], options: optionsOf(query), query };
}

function unnamed(content: Buffer, { language }: ProgramQuery, languages: Languages): InputFile {
  if (!language && content.toString("latin1", 0, 1) === "{") {
    throw new HttpError(
      400,
      "send JSON with `Content-Type: application/json`, or source with `?language=`",
    );
  }
  return unnamedSource(content, language, languages);
}

/** What the body leaves out, the query may say. */
function optionsOf(query: ProgramQuery, json: ProgramBody = {}): ProgramOptions {
  const { language = query.language, flags = query.flags } = json;
  return { language, flags, optimize: json.optimize ?? (query.optimize && Number(query.optimize)) };
}

function readJson<Query extends ProgramQuery, Body extends ProgramBody>(
  json: Body,
  query: Query,
  languages: Languages,
): Sent<Query, Body> {
  const options = optionsOf(query, json);
  const files = decodedFiles(json.files ?? []);
  if (json.source !== undefined)
    files.unshift(unnamedSource(Buffer.from(json.source), options.language, languages));
  else if (files.length === 0)
    throw new HttpError(400, "send `source` with `language`, or `files`");
  return { files, options, query, json };
}

export function decodedFiles(files: Files): InputFile[] {
  return files.map(({ name, content, encoding }) => ({
    name,
    content: decoded(content, encoding, `the content of ${quote(name)}`),
  }));
}

export function decoded(
  text: string,
  encoding: "utf8" | "base64" | undefined,
  subject: string,
): Buffer {
  if (encoding === "base64" && !isBase64(text))
    throw new HttpError(400, `${subject} is not base64`);
  return Buffer.from(text, encoding);
}

/** Buffer would skip what it cannot read, and so compile something that nobody sent. */
function isBase64(text: string): boolean {
  const digits = text.replace(/\s/g, "").replace(/==?$/, "");
  return digits.length % 4 !== 1 && !/[^\w+/-]/.test(digits);
}

async function readForm<Query extends ProgramQuery>(
  request: FastifyRequest,
  schema: TObject,
): Promise<Sent<Query, never>> {
  if (Number(request.headers["content-length"]) > LIMITS.requestBytes) throw bodyTooLarge();
  const files: InputFile[] = [];
  const given = new Map<string, string[]>();
  let stdinPart: Buffer | undefined;
  let size = 0;
  try {
    for await (const part of request.parts()) {
      if (part.type === "field") {
        if (part.valueTruncated)
          throw new HttpError(
            413,
            `a form's field may be ${MAX_FIELD_BYTES} bytes; send ${quote(part.fieldname)} as a file`,
          );
        given.set(part.fieldname, [...(given.get(part.fieldname) ?? []), String(part.value)]);
        continue;
      }
      const content = await part.toBuffer();
      size += content.length;
      if (size > LIMITS.requestBytes || part.file.truncated) throw bodyTooLarge();
      if (part.fieldname === "stdin") stdinPart = content;
      else files.push({ name: part.filename ?? "", content });
      // That is enough for the request to be refused, with the limit named.
      if (files.length > LIMITS.files) break;
    }
  } catch (error) {
    throw asMalformed(error as Error);
  } finally {
    discardRest(request);
  }
  if (files.length === 0)
    throw new HttpError(400, "the form has no file; with curl, write `-F file=@NAME`");

  const fields = Object.fromEntries(
    [...given].map(([name, all]) => [name, all.length > 1 ? all : all[0]]),
  );
  tidyOptions(fields);
  if (fields.name)
    throw new HttpError(400, "in a form each file has its own name; with curl, add `;filename=`");
  const validate = request.compileValidationSchema(schema);
  if (!validate(fields)) throw invalid(validate.errors ?? [], "form");
  const query = { ...(request.query as Query), ...fields };
  request.query = query;
  request.otherBytes = [
    JSON.stringify(fields),
    stdinPart ?? "",
    ...files.flatMap(({ name, content }) => [name, asBuffer(content)]),
  ];
  return { files, options: optionsOf(query), query, stdinPart };
}

/** The one file of a form, or else the whole body. */
export async function readUpload(request: FastifyRequest): Promise<unknown> {
  try {
    return request.isMultipart() ? await (await request.file())?.toBuffer() : request.body;
  } catch (error) {
    throw asMalformed(error as Error);
  } finally {
    discardRest(request);
  }
}

/** What is left unread of a form would hold up the connection's next request. */
function discardRest({ raw }: FastifyRequest): void {
  raw.unpipe().resume();
}

function asMalformed(error: Error): Error {
  if (error instanceof HttpError || "statusCode" in error) return error;
  return new HttpError(400, `the multipart body is malformed: ${error.message}`);
}
