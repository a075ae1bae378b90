// Where Judge0's clients put their parameters and their keys.

import type { FastifyRequest } from "fastify";
import { isAdminSecret } from "../../access.ts";
import type { Dependencies } from "../../dependencies.ts";
import { HttpError } from "../../errors.ts";

type Parameters = Readonly<Record<string, unknown>> | null | undefined;

/** As in Rails, one that the query lacks may be in the body, and of two the last counts. */
export function parameter({ query, body }: FastifyRequest, name: string): string | undefined {
  const given = (query as Parameters)?.[name] ?? (body as Parameters)?.[name];
  const value: unknown = Array.isArray(given) ? given.at(-1) : given;
  return typeof value === "string" ? value : undefined;
}

export function secretIn(
  request: FastifyRequest,
  name: "X-Auth-Token" | "X-Auth-User",
): string | undefined {
  return (
    (request.headers[name.toLowerCase()] as string | undefined) ||
    parameter(request, name) ||
    undefined
  );
}

export async function requireAdmin(request: FastifyRequest, { keys }: Dependencies): Promise<void> {
  if (!(await isAdminSecret(request, keys, secretIn(request, "X-Auth-User"))))
    throw new HttpError(403, "this needs an admin's key, as `X-Auth-User`");
}
