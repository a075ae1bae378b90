// A server, as the command line uses it.

import { isUtf8 } from "node:buffer";
import type { BuildOptions, BuildRequest } from "../build/request.ts";
import { type Files, Kiln } from "../client/index.ts";
import type { Result } from "../compiler/source/diagnostic.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { sha256 } from "../store/hash.ts";
import { usageError } from "./failure.ts";

export function connect(address: string): Kiln {
  const url = /^https?:\/\//i.test(address) ? address : `http://${address}`;
  if (!URL.canParse(url)) throw usageError(`${address} is not a URL`);
  return new Kiln({ url, key: process.env.KILN_KEY?.trim() });
}

export function encodeFiles(files: readonly InputFile[]): Files {
  return files.map(({ name, content }) => {
    const encoding = isUtf8(content) ? "utf8" : "base64";
    return { name, content: Buffer.from(content).toString(encoding), encoding };
  });
}

export async function compileRemotely(
  url: string,
  { sources, headers }: BuildRequest,
  options: BuildOptions,
): Promise<Result<Uint8Array>> {
  const kiln = connect(url);
  const files = encodeFiles([...sources, ...headers]);
  const { artifact, diagnostics } = await kiln.compile({ files, ...options });
  if (!artifact) return { diagnostics };
  // Bytes that are not UTF-8 do not survive as text.
  const inline = artifact.text === undefined ? undefined : Buffer.from(artifact.text);
  const isExact = inline && sha256(inline) === artifact.sha256;
  return { value: isExact ? inline : await kiln.artifact(artifact.sha256), diagnostics };
}
