// Compiling on a server.

import { isUtf8 } from "node:buffer";
import type { CompileResult, Problem } from "../api/schemas.ts";
import type { BuildOptions, BuildRequest } from "../build/request.ts";
import type { Result } from "../compiler/source/diagnostic.ts";
import { sha256 } from "../store/hash.ts";
import { CommandError, EXIT, usageError } from "./failure.ts";

export async function compileRemotely(
  url: string,
  request: BuildRequest,
  options: BuildOptions,
): Promise<Result<Buffer>> {
  const base = `${/^https?:\/\//i.test(url) ? "" : "http://"}${url.replace(/\/+$/, "")}`;
  if (!URL.canParse(base)) throw usageError(`${url} is not a URL`);
  const files = [...request.sources, ...request.headers].map(({ name, content }) => {
    const encoding = isUtf8(content) ? "utf8" : "base64";
    return { name, content: content.toString(encoding), encoding };
  });
  const answer = await send(`${base}/v1/compile`, JSON.stringify({ files, ...options }));
  const { artifact, diagnostics } = (await answer.json()) as CompileResult;
  if (!artifact) return { diagnostics };

  const inline = artifact.text === undefined ? undefined : Buffer.from(artifact.text);
  if (inline && sha256(inline) === artifact.sha256) return { value: inline, diagnostics };
  return { value: Buffer.from(await (await send(base + artifact.url)).arrayBuffer()), diagnostics };
}

async function send(url: string, body?: string): Promise<Response> {
  const key = process.env.KILN_KEY?.trim();
  const headers = {
    ...(key && { authorization: `Bearer ${key}` }),
    "content-type": "application/json",
  };
  const response = await fetch(url, { headers, ...(body && { method: "POST", body }) }).catch(
    (error: Error) => {
      const { code, message } = (error.cause ?? error) as NodeJS.ErrnoException;
      throw new CommandError(
        EXIT.kilnFailed,
        `cannot reach ${new URL(url).origin}: ${code ?? message}`,
      );
    },
  );
  const type = response.headers.get("content-type") ?? "";
  if ((response.ok || response.status === 422) && /json|octet-stream/.test(type)) return response;

  if (!type.includes("problem+json")) {
    throw new CommandError(
      EXIT.kilnFailed,
      `${url} answered ${response.status}, and not as Kiln does`,
    );
  }
  const { status, detail } = (await response.json()) as Problem;
  const hint = status === 401 ? " (set KILN_KEY)" : "";
  throw new CommandError(
    status < 500 ? EXIT.usage : EXIT.kilnFailed,
    `the server said: ${detail}${hint}`,
  );
}
