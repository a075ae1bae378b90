// A server, as the command line uses it.

import { isUtf8 } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import type { CompileResult, Files, Problem } from "../api/schemas.ts";
import type { BuildOptions, BuildRequest } from "../build/request.ts";
import type { Result } from "../compiler/source/diagnostic.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { sha256 } from "../store/hash.ts";
import { CommandError, EXIT, usageError } from "./failure.ts";

export class Refused extends CommandError {
  readonly httpStatus: number;

  constructor({ status, detail }: Problem) {
    super(
      status < 500 ? EXIT.usage : EXIT.kilnFailed,
      `the server said: ${detail}${status === 401 ? " (set KILN_KEY)" : ""}`,
    );
    this.httpStatus = status;
  }
}

const POLL_MS = 1000;

export function encodeFiles(files: readonly InputFile[]): Files {
  return files.map(({ name, content }) => {
    const encoding = isUtf8(content) ? "utf8" : "base64";
    return { name, content: Buffer.from(content).toString(encoding), encoding };
  });
}

export class Remote {
  readonly #base: string;

  constructor(url: string) {
    this.#base = `${/^https?:\/\//i.test(url) ? "" : "http://"}${url.replace(/\/+$/, "")}`;
    if (!URL.canParse(this.#base)) throw usageError(`${url} is not a URL`);
  }

  async compile(request: BuildRequest, options: BuildOptions): Promise<Result<Buffer>> {
    const files = encodeFiles([...request.sources, ...request.headers]);
    const { artifact, diagnostics } = await this.call<CompileResult>("POST", "/v1/compile", {
      files,
      ...options,
    });
    if (!artifact) return { diagnostics };
    const inline = artifact.text === undefined ? undefined : Buffer.from(artifact.text);
    if (inline && sha256(inline) === artifact.sha256) return { value: inline, diagnostics };
    return {
      value: Buffer.from(await (await this.#send("GET", artifact.url)).arrayBuffer()),
      diagnostics,
    };
  }

  /** A job that outlasts the server's wait is followed to its end. */
  async call<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await this.#send(method, path, body);
    if (response.status === 204) return undefined as T;
    const job = response.status === 503 && response.headers.get("location");
    if (!job) return (await response.json()) as T;
    for (; ; await sleep(POLL_MS)) {
      const { state, result } = await this.call<{ state: string; result?: T }>("GET", job);
      if (result) return result;
      if (state !== "queued" && state !== "running")
        throw new CommandError(EXIT.kilnFailed, `the job ${job} ended as ${state}`);
    }
  }

  async #send(method: string, path: string, content?: object): Promise<Response> {
    const url = this.#base + path;
    const key = process.env.KILN_KEY?.trim();
    const isZip = content instanceof Uint8Array;
    const headers = {
      ...(key && { authorization: `Bearer ${key}` }),
      "content-type": isZip ? "application/zip" : "application/json",
    };
    const body = isZip ? content : content && JSON.stringify(content);
    const response = await fetch(url, { method, headers, ...(body && { body }) }).catch(
      (error: Error) => {
        const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
        throw new CommandError(
          EXIT.kilnFailed,
          `cannot reach ${new URL(url).origin}: ${code ?? message}`,
        );
      },
    );
    const { ok, status } = response;
    const type = response.headers.get("content-type") ?? "";
    if (status === 204 || (status === 503 && response.headers.has("location"))) return response;
    if (type.includes("problem+json")) throw new Refused((await response.json()) as Problem);
    if ((ok || status === 422) && /json|octet-stream/.test(type)) return response;
    throw new CommandError(EXIT.kilnFailed, `${url} answered ${status}, and not as Kiln does`);
  }
}
