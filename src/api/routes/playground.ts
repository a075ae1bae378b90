// The browser page. It holds no secret, so it needs no key; and none of it is kept in memory.

import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { gunzipSync } from "node:zlib";
import { installedFile } from "../../toolchain/installation.ts";
import type { App } from "../dependencies.ts";

const ASSET = /^[\w-]+\.(js|css|svg)$/;
const MEDIA_TYPES: Readonly<Record<string, string>> = {
  js: "text/javascript; charset=utf-8",
  css: "text/css; charset=utf-8",
  svg: "image/svg+xml",
};
const HIDDEN = { schema: { hide: true } };

/** The nonce is for the style sheet that CodeMirror writes. Trusted types forbid `innerHTML`. */
function policyWith(nonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
}

function built(name: string): Promise<Buffer> {
  return readFile(installedFile(`dist/playground/${name}`));
}

export async function playgroundRoutes(app: App): Promise<void> {
  app.get("/", HIDDEN, async (_request, reply) => {
    const nonce = randomBytes(16).toString("base64");
    const page = String(await built("index.html")).replace("{{nonce}}", nonce);
    return reply
      .type("text/html; charset=utf-8")
      .headers({
        "content-security-policy": policyWith(nonce),
        "cache-control": "no-cache",
        "referrer-policy": "no-referrer",
      })
      .send(page);
  });

  app.get<{ Params: { name: string } }>("/assets/:name", HIDDEN, async (request, reply) => {
    const { name } = request.params;
    const mediaType = MEDIA_TYPES[ASSET.exec(name)?.[1] ?? ""];
    const packed = mediaType && (await built(`${name}.gz`).catch(() => undefined));
    if (!packed) return reply.callNotFound();
    reply
      .type(mediaType)
      .headers({ "cache-control": "public, max-age=31536000, immutable", vary: "accept-encoding" });
    return request.headers["accept-encoding"]?.includes("gzip")
      ? reply.header("content-encoding", "gzip").send(packed)
      : reply.send(gunzipSync(packed));
  });
}
