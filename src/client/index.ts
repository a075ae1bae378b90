// `kiln/client`: Kiln's HTTP API for Node and for browsers, typed by the schemas of its routes.

import { EventSourceParserStream } from "eventsource-parser/stream";
import type { DecodeBody, DecodeResult, EncodeBody, EncodeResult } from "../api/codec-schemas.ts";
import type { Job } from "../api/job-schemas.ts";
import type {
  GradeBody,
  GradeResult,
  ProblemSummary,
  RunBody,
  RunResult,
  TestResult,
} from "../api/judge-schemas.ts";
import type { CompileBody, CompileResult, LanguageInfo } from "../api/schemas.ts";
import { KilnError } from "./failures.ts";
import { type Call, type ClientOptions, pause, Transport } from "./transport.ts";

export type { CodecFailure } from "../api/codec-schemas.ts";
export type { Listing } from "../api/listing-schemas.ts";
export type { Diagnostic, Files } from "../api/schemas.ts";
export type {
  ClientOptions,
  CompileBody,
  CompileResult,
  DecodeBody,
  DecodeResult,
  EncodeBody,
  EncodeResult,
  GradeBody,
  GradeResult,
  Job,
  LanguageInfo,
  ProblemSummary,
  RunBody,
  RunResult,
  TestResult,
};
export { KilnError };

/** A field may be given as `undefined`, which JSON leaves out, and an array may be read-only. */
type Sent<T> = T extends object
  ? { readonly [Name in keyof T]: Sent<T[Name]> | (undefined extends T[Name] ? undefined : never) }
  : T;

export interface CallOptions {
  readonly signal?: AbortSignal | undefined;
}

export interface SubmitOptions extends CallOptions {
  /** Calls with the same key are one job. If absent, only this call's own retries are. */
  readonly idempotencyKey?: string | undefined;
}

export interface GradeOptions extends SubmitOptions {
  /** Hears of each test as it ends, once. The final result has the last word. */
  readonly onTest?: ((test: TestResult) => void) | undefined;
}

interface Bodies {
  compile: CompileBody;
  run: RunBody;
  grade: GradeBody;
  decode: DecodeBody;
  encode: EncodeBody;
}

const RECONNECT_MS = 500;

export class Kiln {
  readonly #transport: Transport;

  constructor(options: ClientOptions) {
    this.#transport = new Transport(options);
  }

  /** Has no `artifact` if the program is wrong. */
  compile(body: Sent<CompileBody>, options: SubmitOptions = {}): Promise<CompileResult> {
    return this.#result(repeatable("compile", body, options));
  }

  run(body: Sent<RunBody>, options?: SubmitOptions): Promise<RunResult> {
    return this.#result(submission("run", body, options));
  }

  async grade(body: Sent<GradeBody>, options: GradeOptions = {}): Promise<GradeResult> {
    if (!options.onTest) return this.#result(submission("grade", body, options));
    return this.#resultOf(await this.submit("grade", body, options), options);
  }

  /** Has a `message` if the data or the definition is at fault. */
  decode(body: Sent<DecodeBody>, options?: SubmitOptions): Promise<DecodeResult> {
    return this.#result(repeatable("decode", body, options));
  }

  encode(body: Sent<EncodeBody>, options?: SubmitOptions): Promise<EncodeResult> {
    return this.#result(submission("encode", body, options));
  }

  /** Gives the job's id as soon as Kiln has accepted it. */
  async submit<Kind extends keyof Bodies>(
    kind: Kind,
    body: Sent<Bodies[Kind]>,
    options?: SubmitOptions,
  ): Promise<string> {
    const call = submission(kind, body, options);
    const headers = { ...call.headers, prefer: "respond-async" };
    return (await this.#json<Pick<Job, "id">>({ ...call, headers })).id;
  }

  job(id: string, options?: CallOptions): Promise<Job> {
    return this.#json({ ...options, method: "GET", path: jobPath(id) });
  }

  cancel(id: string, options?: CallOptions): Promise<Job> {
    return this.#json({ ...options, method: "DELETE", path: jobPath(id) });
  }

  /** Follows a job to its end, through restarts of the server. */
  async wait(id: string, { signal, onTest }: GradeOptions = {}): Promise<Job> {
    const told = new Set<string>();
    const tell = (test: TestResult): void => {
      const name = JSON.stringify([test.group, test.name]);
      try {
        if (!told.has(name)) onTest?.(test);
      } catch (cause) {
        // A TypeError would pass for a fault of the network.
        throw new Error("onTest failed", { cause });
      }
      told.add(name);
    };
    const listen = async ({ body }: Response): Promise<Job | undefined> => {
      const events = (body as ReadableStream)
        .pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())
        .getReader();
      try {
        for (let next = await events.read(); !next.done; next = await events.read()) {
          const { event, data } = next.value;
          if (event === "queued" || event === "running") continue;
          if (event !== "test") return JSON.parse(data) as Job;
          tell(JSON.parse(data) as TestResult);
        }
        return undefined;
      } finally {
        events.cancel().catch(() => {});
      }
    };
    const call = { method: "GET", path: `${jobPath(id)}/events`, signal } as const;
    for (; ; await pause(RECONNECT_MS, signal)) {
      const job = await this.#transport.send(call, listen);
      if (!job) continue;
      if (job.result && "groups" in job.result) job.result.tests.forEach(tell);
      return job;
    }
  }

  artifact(sha256: string, options?: CallOptions): Promise<Uint8Array<ArrayBuffer>> {
    const path = `/v1/artifacts/${encodeURIComponent(sha256)}`;
    return this.#transport.send(
      { ...options, method: "GET", path },
      async (response) => new Uint8Array(await response.arrayBuffer()),
    );
  }

  languages(options?: CallOptions): Promise<LanguageInfo[]> {
    return this.#json({ ...options, method: "GET", path: "/v1/languages" });
  }

  problems(options?: CallOptions): Promise<ProblemSummary[]> {
    return this.#json({ ...options, method: "GET", path: "/v1/problems" });
  }

  problem(name: string, options?: CallOptions): Promise<ProblemSummary> {
    return this.#json({ ...options, method: "GET", path: problemPath(name) });
  }

  async putProblem(
    name: string,
    zip: Uint8Array,
    options?: SubmitOptions,
  ): Promise<ProblemSummary> {
    const call = { ...options, path: problemPath(name), body: zip, headers: onlyOnce(options) };
    const answer = await this.#result<ProblemSummary | { refusal: string }>({
      ...call,
      method: "PUT",
    });
    if ("refusal" in answer) throw new KilnError(answer.refusal, { status: 422 });
    return answer;
  }

  deleteProblem(name: string, options?: CallOptions): Promise<void> {
    const call = { ...options, method: "DELETE", path: problemPath(name) } as const;
    return this.#transport.send(call, () => Promise.resolve());
  }

  /** What this key's webhooks are signed with. */
  async webhookSecret(options?: CallOptions): Promise<string> {
    const call = { ...options, method: "GET", path: "/v1/webhook-secret" } as const;
    return (await this.#json<{ secret: string }>(call)).secret;
  }

  #json<T>(call: Call): Promise<T> {
    return this.#transport.send(call, (response) => response.json() as Promise<T>);
  }

  /** A job that outlasts the server's wait is followed to its end. */
  #result<T>(call: Call): Promise<T> {
    return this.#json<T>(call).catch((error: unknown) => {
      if (error instanceof KilnError && error.job && error.status === 503)
        return this.#resultOf<T>(error.job, call);
      throw error;
    });
  }

  async #resultOf<T>(id: string, options: GradeOptions): Promise<T> {
    const { state, result } = await this.wait(id, options);
    if (result) return result as T;
    throw new KilnError(`the job ${id} ended as ${state}`);
  }
}

function submission(kind: keyof Bodies, body: object, options?: SubmitOptions): Call {
  return { ...options, method: "POST", path: `/v1/${kind}`, body, headers: onlyOnce(options) };
}

/** A repeat does no harm, and without a key an aborted call stops its job. */
function repeatable(kind: keyof Bodies, body: object, options?: SubmitOptions): Call {
  const call = submission(kind, body, options);
  const mustCountOnce = options?.idempotencyKey ?? (body as CompileBody).callbackUrl;
  return mustCountOnce === undefined ? { ...call, headers: {} } : call;
}

function onlyOnce({ idempotencyKey }: SubmitOptions = {}): Record<string, string> {
  // A page that is not served over HTTPS has no `randomUUID`.
  return {
    "idempotency-key": idempotencyKey ?? crypto.getRandomValues(new Uint32Array(4)).join("-"),
  };
}

function jobPath(id: string): string {
  return `/v1/jobs/${encodeURIComponent(id)}`;
}

function problemPath(name: string): string {
  return `/v1/problems/${encodeURIComponent(name)}`;
}
