// Every failure other than a wrong program, as RFC 9457 problem details.

import { maxHeaderSize, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type {
  FastifyError,
  FastifyReply,
  FastifyRequest,
  FastifySchemaValidationError,
} from "fastify";
import { LIMITS, RequestError } from "../build/refusal.ts";
import { didYouMean, quote } from "../compiler/source/wording.ts";
import { BacklogError } from "../jobs/backlog.ts";
import { isOutage, isRedisFull } from "../jobs/redis.ts";
import { TreeError } from "../judge/packages/tree.ts";
import { ProblemError } from "../judge/problem.ts";
import { isDiskFull } from "../store/files.ts";
import { StoreError } from "../store/objects.ts";
import { GradeBody, GradeQuery, RunBody, RunQuery } from "./judge-schemas.ts";
import { CompileBody, type Problem } from "./schemas.ts";

const FIELD_NAMES = [CompileBody, RunBody, RunQuery, GradeBody, GradeQuery].flatMap(
  ({ properties }) => Object.keys(properties),
);

export class HttpError extends Error {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;

  constructor(status: number, detail: string, headers: Readonly<Record<string, string>> = {}) {
    super(detail);
    this.status = status;
    this.headers = headers;
  }
}

export function unavailable(
  detail: string,
  headers: Readonly<Record<string, string>> = {},
): HttpError {
  return new HttpError(503, detail, { "retry-after": "2", ...headers });
}

export function bodyTooLarge(): HttpError {
  return new HttpError(413, `a request may be ${LIMITS.requestBytes / 2 ** 20} MiB`, {
    connection: "close",
  });
}

export function invalid([fault]: readonly FastifySchemaValidationError[], part: string): HttpError {
  const { instancePath = "", params = {}, message = "is not valid" } = fault ?? {};
  const subject = instancePath ? quote(instancePath.slice(1).replaceAll("/", ".")) : `the ${part}`;
  const { additionalProperty: extra, allowedValues } = params as {
    additionalProperty?: string;
    allowedValues?: string[];
  };
  if (extra !== undefined) {
    const hint = FIELD_NAMES.includes(extra) ? undefined : didYouMean(extra, FIELD_NAMES);
    return new HttpError(
      400,
      `${subject} has an unknown field ${quote(extra)}${hint ? `; ${hint}` : ""}`,
    );
  }
  return new HttpError(
    400,
    `${subject} ${allowedValues ? `must be one of ${allowedValues.join(", ")}` : message}`,
  );
}

/** A fault that nobody meant for a client goes to the log, and the client learns only where. */
export function forClient(error: unknown, { id, log }: FastifyRequest): HttpError {
  const known = asHttpError(error);
  if (known) return known;
  log.error({ reqId: id, err: error }, "fault");
  return new HttpError(500, `Kiln failed; its log has the cause, under ${id}`);
}

function asHttpError(error: unknown): HttpError | undefined {
  if (error instanceof HttpError) return error;
  if (error instanceof RequestError)
    return new HttpError(error.isTooLarge ? 413 : 400, error.message);
  if (error instanceof TreeError || error instanceof ProblemError)
    return new HttpError(422, error.message);
  if (error instanceof BacklogError)
    return new HttpError(error.isOwners ? 429 : 503, error.message, { "retry-after": "2" });
  if (error instanceof StoreError) return unavailable(error.message);
  if (isDiskFull(error) || isRedisFull(error as Error))
    return new HttpError(
      507,
      "the server has no room to store this; its disk or its Redis is full",
    );
  if (isOutage(error as Error)) return unavailable("the queue is unreachable");
  const { statusCode = 500, code, message } = error as FastifyError;
  if (code === "FST_ERR_CTP_BODY_TOO_LARGE" || code === "FST_REQ_FILE_TOO_LARGE")
    return bodyTooLarge();
  return statusCode < 500 ? new HttpError(statusCode, message) : undefined;
}

const PROBLEM_TYPE = "application/problem+json";

function asJson({ status, message: detail }: HttpError): string {
  return JSON.stringify({
    type: "about:blank",
    title: STATUS_CODES[status] ?? "",
    status,
    detail,
  } satisfies Problem);
}

export function sendProblem(reply: FastifyReply, error: HttpError): FastifyReply {
  return reply.code(error.status).headers(error.headers).type(PROBLEM_TYPE).send(asJson(error));
}

/** For what Node's parser refuses, before there is a request. */
export function refuseConnection({ code }: { readonly code: string }, socket: Socket): void {
  const known: Record<string, HttpError> = {
    HPE_HEADER_OVERFLOW: new HttpError(
      431,
      `the URL and the headers may be ${maxHeaderSize / 1024} KiB together; send long options in the body`,
    ),
    ERR_HTTP_REQUEST_TIMEOUT: new HttpError(408, "the request took too long to arrive"),
  };
  const error = known[code] ?? new HttpError(400, "this is not well-formed HTTP");
  const body = asJson(error);
  const head = [
    `HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}`,
    `Content-Type: ${PROBLEM_TYPE}`,
    `Content-Length: ${body.length}`,
    "Connection: close",
  ];
  if (socket.writable) socket.write(`${head.join("\r\n")}\r\n\r\n${body}`);
  socket.destroy();
}
