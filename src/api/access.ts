// Who is asking. With keys, the key says. Without, only a program on this machine may ask, and a
// web page counts as one only if Kiln served it.

import { BlockList, isIP } from "node:net";
import type { FastifyRequest } from "fastify";
import { LOCAL_OWNER } from "../jobs/compile-service.ts";
import type { KeyStore } from "../store/keys.ts";
import { HttpError } from "./problems.ts";

declare module "fastify" {
  interface FastifyRequest {
    /** Set on the routes under /v1. */
    owner: string;
  }
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export function isLoopback(host: string): boolean {
  if (host === "127.0.0.1" || host.toLowerCase() === "localhost") return true;
  const address = host.replace(/^\[(.*)\]$/, "$1");
  const family = isIP(address);
  return family !== 0 && LOOPBACK.check(address, family === 4 ? "ipv4" : "ipv6");
}

/** Gives the owner, or undefined if the request has no key and needs one. */
export function identify(
  request: FastifyRequest,
  keys: KeyStore,
  isExposed: boolean,
): string | undefined {
  if (isExposed || keys.required) {
    const secret = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
    return secret && keys.find(secret)?.id;
  }
  // A page can point a name of its own at 127.0.0.1, but the Host header then gives it away.
  if (!isLoopback(request.hostname)) {
    throw new HttpError(
      403,
      "without keys, Kiln answers only to localhost; add one with `kiln keys add`",
    );
  }
  const { origin, host } = request.headers;
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new HttpError(403, "without keys, Kiln does not answer pages of another origin");
  }
  return LOCAL_OWNER;
}

export function keyNeeded({ headers }: FastifyRequest): HttpError {
  const detail = headers.authorization
    ? "this key is unknown or revoked"
    : "send a key, as `Authorization: Bearer KEY`";
  return new HttpError(401, detail, { "www-authenticate": "Bearer" });
}
