// One call over HTTP, sent again for as long as the server is away or asks for patience.

import type { Problem } from "../api/schemas.ts";
import { KilnError } from "./failures.ts";

export interface ClientOptions {
  readonly url: string;
  readonly key?: string | undefined;
  /** For how long a call is tried again while the server is busy or away; 120 if absent. */
  readonly patienceSeconds?: number | undefined;
}

export interface Call {
  readonly method: "GET" | "POST" | "PUT" | "DELETE";
  readonly path: string;
  /** Bytes are sent as a zip. */
  readonly body?: object | undefined;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal | undefined;
}

/** What a proxy answers while Kiln restarts, and what Kiln answers when it is busy. */
const PASSING = new Set([429, 502, 503, 504]);
const STEADY_MS = 1000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;

export function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

interface Setback {
  readonly error: KilnError;
  readonly retryAfterMs?: number;
  /** The server had been answering for a while, so this is a new outage. */
  readonly isNew?: boolean;
}

export class Transport {
  readonly #base: string;
  readonly #headers: Readonly<Record<string, string>>;
  readonly #patienceMs: number;
  /** Until then, no connection means a wrong address, which waiting would not mend. */
  #hasAnswered = false;

  constructor({ url, key, patienceSeconds = 120 }: ClientOptions) {
    this.#base = new URL(url).href.replace(/\/+$/, "");
    this.#headers = key ? { authorization: `Bearer ${key}` } : {};
    this.#patienceMs = 1000 * patienceSeconds;
  }

  /** `read` is part of the attempt, as a connection may break in the middle of an answer. */
  async send<T>(call: Call, read: (response: Response) => Promise<T>): Promise<T> {
    const init = this.#initOf(call);
    let deadline: number | undefined;
    for (let attempt = 0; ; attempt++) {
      const result = await this.#attempt(call.path, init, read);
      if ("value" in result) return result.value;
      if (result.isNew) [deadline, attempt] = [undefined, 0];
      deadline ??= Date.now() + this.#patienceMs;
      const backOff = Math.min(FIRST_PAUSE_MS * 2 ** attempt, LONGEST_PAUSE_MS);
      // Clients that were refused together must not come back together.
      const ms = (result.retryAfterMs ?? 0) + backOff * (0.5 + Math.random() / 2);
      if (Date.now() + ms > deadline) throw result.error;
      await pause(ms, call.signal);
    }
  }

  #initOf({ method, body, headers, signal }: Call): RequestInit {
    const isZip = body instanceof Uint8Array;
    const type = body && { "content-type": isZip ? "application/zip" : "application/json" };
    return {
      method,
      headers: { ...this.#headers, ...type, ...headers },
      body: isZip ? (body as Uint8Array<ArrayBuffer>) : body ? JSON.stringify(body) : null,
      signal: signal ?? null,
    };
  }

  async #attempt<T>(
    path: string,
    init: RequestInit,
    read: (response: Response) => Promise<T>,
  ): Promise<{ value: T } | Setback> {
    let readingSince = Number.POSITIVE_INFINITY;
    try {
      const response = await fetch(this.#base + path, init);
      this.#hasAnswered = true;
      const refusal = await refusalOf(response);
      if (!refusal) {
        readingSince = Date.now();
        return { value: await read(response) };
      }
      if (refusal.job || !PASSING.has(response.status)) throw refusal;
      const retryAfterMs = 1000 * (Number(response.headers.get("retry-after")) || 0);
      return { error: refusal, retryAfterMs };
    } catch (thrown) {
      init.signal?.throwIfAborted();
      // That is how `fetch` reports every fault of the network.
      if (!(thrown instanceof TypeError)) throw thrown;
      const { code, message } = (thrown.cause ?? thrown) as Error & { code?: string };
      const error = new KilnError(`cannot reach ${new URL(this.#base).origin}: ${code ?? message}`);
      const wasCutOff = code === "UND_ERR_SOCKET" || code === "ECONNRESET";
      if (this.#hasAnswered || wasCutOff)
        return { error, isNew: Date.now() - readingSince > STEADY_MS };
      throw error;
    }
  }
}

async function refusalOf(response: Response): Promise<KilnError | undefined> {
  const { ok, status, headers, url } = response;
  const type = headers.get("content-type") ?? "";
  if (type.includes("problem+json")) {
    const { detail } = (await response.json()) as Problem;
    const job = headers.get("location")?.split("/").pop();
    return new KilnError(detail, { status, ...(job && { job }) });
  }
  if (status === 204 || ((ok || status === 422) && /json|octet-stream|event-stream/.test(type)))
    return undefined;
  await response.body?.cancel();
  return new KilnError(`${url} answered ${status}, and not as Kiln does`);
}
