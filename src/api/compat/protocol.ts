// What the other services' protocols share: Kiln's keys and limits, and errors in their own form.

import type { FastifyReply, FastifyRequest } from "fastify";
import type { ProtocolName } from "../../settings.ts";
import { identify, keyNeeded } from "../access.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { forClient, type HttpError } from "../problems.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** Its URL holds a secret of its own, so it needs no key. `owner` may then be empty. */
    needsNoKey?: boolean;
  }
}

export interface Protocol {
  readonly name: ProtocolName;
  /** Where its clients put a key, if not in `Authorization`. */
  readonly secretOf?: (request: FastifyRequest) => string | undefined;
  /** The status and headers are already set. */
  readonly sendError: (reply: FastifyReply, error: HttpError) => FastifyReply;
  /** The scope is its own, so it may change how bodies are read. */
  readonly routes: (scope: App, dependencies: Dependencies) => void | Promise<void>;
}

export async function mount(
  app: App,
  dependencies: Dependencies,
  protocol: Protocol,
): Promise<void> {
  const { keys, isExposed } = dependencies;
  await app.register(async (scope: App) => {
    scope.addHook("onRoute", (route) => void (route.schema = { ...route.schema, hide: true }));
    scope.addHook("onRequest", async (request) => {
      request.owner = identify(request, keys, isExposed, protocol.secretOf?.(request)) ?? "";
      if (!request.owner && !request.routeOptions.config.needsNoKey) throw keyNeeded(request);
    });
    scope.setErrorHandler((thrown, request, reply) => {
      const error = forClient(thrown, request);
      return protocol.sendError(reply.code(error.status).headers(error.headers), error);
    });
    await protocol.routes(scope, dependencies);
  });
}
