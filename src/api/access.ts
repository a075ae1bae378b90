// Who is asking. With keys, the key says, or the address where a protocol is open to all. Without,
// only a program on this machine may ask, and a web page counts as one only if Kiln served it or
// the operator lists it.

import { normalizeIP } from "@fastify/rate-limit";
import type { FastifyRequest } from "fastify";
import { LOCAL_OWNER } from "../jobs/service.ts";
import type { ProtocolName, Settings } from "../settings.ts";
import type { KeyLimits, KeyStore } from "../store/keys.ts";
import type { Role } from "../store/roles.ts";
import type { Dependencies } from "./dependencies.ts";
import { HttpError } from "./errors.ts";
import { isLoopback } from "./loopback.ts";

/** How a protocol's clients say who they are. */
export interface Door {
  readonly name: ProtocolName;
  /** Where they put a key, if not in `Authorization`. */
  readonly secretOf?: ((request: FastifyRequest) => string | undefined) | undefined;
}

export interface Caller extends KeyLimits {
  readonly id: string;
  readonly role?: Role;
}

declare module "fastify" {
  interface FastifyRequest {
    /** These two are set on the routes of every protocol. */
    owner: string;
    caller: Caller;
  }

  interface FastifyContextConfig {
    /** Absent on a route that holds nothing private. */
    door?: Door;
    /** Its URL holds a secret of its own, so it needs no key. `owner` may then be empty. */
    needsNoKey?: boolean;
  }
}

const LOCAL: Caller = { id: LOCAL_OWNER, role: "admin" };
const NOBODY: Caller = { id: "" };

/** Whether strangers may reach the server. Behind a proxy they all seem to be on this machine. */
export function isExposed({ host, anonymous, trustedProxies }: Settings): boolean {
  return !isLoopback(host) || anonymous.length > 0 || trustedProxies.length > 0;
}

export function identifier({
  keys,
  settings,
  secret,
}: Dependencies): (request: FastifyRequest) => Promise<Caller> {
  const { anonymous, anonymousRate, bucket, corsOrigins, keyLimits } = settings;
  const alwaysNeedsKeys = isExposed(settings);
  return async (request) => {
    const { door, needsNoKey } = request.routeOptions.config;
    // A route without a door must answer while a bucket is away.
    const needsKeys = alwaysNeedsKeys || (!door && bucket) || (await keys.areRequired());
    if (!needsKeys) return asLocal(request, corsOrigins);
    if (!door) return NOBODY;

    const { authorization } = request.headers;
    const given = door.secretOf?.(request) || /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    const key = given && (await keys.find(given));
    if (key)
      return {
        id: key.id,
        role: key.role,
        rate: key.rate ?? keyLimits.rate,
        jobs: key.jobs ?? keyLimits.jobs,
      };
    if (!given && anonymous.includes(door.name)) {
      // As looking a key up does, this refuses the request early if the store is away.
      await keys.areRequired();
      const id = `anonymous-${secret.derive("address", normalizeIP(request.ip)).toString("hex", 0, 8)}`;
      return { id, rate: anonymousRate, jobs: anonymousRate };
    }
    if (needsNoKey) return NOBODY;
    const detail =
      given || authorization
        ? "this key is unknown or revoked"
        : "send a key, as `Authorization: Bearer KEY`";
    throw new HttpError(401, detail, { "www-authenticate": "Bearer" });
  };
}

function asLocal(
  { hostname, headers: { origin, host } }: FastifyRequest,
  origins: readonly string[],
): Caller {
  // A page can point a name of its own at 127.0.0.1, but the Host header then gives it away.
  if (!isLoopback(hostname)) {
    throw new HttpError(
      403,
      "without keys, Kiln answers only to localhost; add one with `kiln keys add`",
    );
  }
  if (origin !== undefined && origin !== `http://${host}` && !origins.includes(origin)) {
    throw new HttpError(
      403,
      "without keys, Kiln answers pages of another origin only if KILN_CORS_ORIGINS names it",
    );
  }
  return LOCAL;
}

/** On a server without keys, whoever may ask keeps the problems. */
export function isAdmin({ caller }: FastifyRequest): boolean {
  return caller.role === "admin";
}

/** For a protocol whose clients send an admin's secret beside their own. */
export async function isAdminSecret(
  { owner }: FastifyRequest,
  keys: KeyStore,
  secret: string | undefined,
): Promise<boolean> {
  return (
    owner === LOCAL_OWNER || (secret !== undefined && (await keys.find(secret))?.role === "admin")
  );
}

export function requireAdmin(request: FastifyRequest): void {
  if (!isAdmin(request))
    throw new HttpError(403, "this needs an admin's key: `kiln keys add NAME --role admin`");
}
