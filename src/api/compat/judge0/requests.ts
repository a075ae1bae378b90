// Where Judge0's clients put their parameters and their keys.

import type { FastifyRequest } from "fastify";
import { isAdminSecret } from "../../access.ts";
import type { Dependencies } from "../../dependencies.ts";
import { HttpError } from "../../problems.ts";

/** Of one that is given twice, the last counts. */
export function parameter({ query }: FastifyRequest, name: string): string | undefined {
  const value = (query as Record<string, string | string[] | undefined>)[name];
  return Array.isArray(value) ? value.at(-1) : value;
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
