// Who is asking. With keys, the key says. Without, only a program on this machine may ask, and a
// web page counts as one only if Kiln served it.

import { BlockList, isIP } from "node:net";
import type { FastifyRequest } from "fastify";
import { LOCAL_OWNER } from "../jobs/service.ts";
import type { Key, KeyStore } from "../store/keys.ts";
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
  secret?: string,
): string | undefined {
  if (isExposed || keys.required) return keyOf(request, keys, secret)?.id;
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

function keyOf(
  { headers }: FastifyRequest,
  keys: KeyStore,
  secret = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1],
): Key | undefined {
  return secret === undefined ? undefined : keys.find(secret);
}

/** On a server without keys, whoever may ask keeps the problems. */
export function isAdmin(request: FastifyRequest, keys: KeyStore): boolean {
  return request.owner === LOCAL_OWNER || keyOf(request, keys)?.role === "admin";
}

/** For a protocol whose clients send an admin's secret beside their own. */
export async function isAdminSecret(
  { owner }: FastifyRequest,
  keys: KeyStore,
  secret: string | undefined,
): Promise<boolean> {
  return owner === LOCAL_OWNER || (secret !== undefined && keys.find(secret)?.role === "admin");
}

export function requireAdmin(request: FastifyRequest, keys: KeyStore): void {
  if (!isAdmin(request, keys))
    throw new HttpError(403, "this needs an admin's key: `kiln keys add NAME --role admin`");
}

export function keyNeeded({ headers }: FastifyRequest): HttpError {
  const detail = headers.authorization
    ? "this key is unknown or revoked"
    : "send a key, as `Authorization: Bearer KEY`";
  return new HttpError(401, detail, { "www-authenticate": "Bearer" });
}
