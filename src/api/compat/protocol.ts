// What the other services' protocols share: Kiln's keys and limits, and errors in their own form.

import type { FastifyReply } from "fastify";
import type { Door } from "../access.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { forClient, type HttpError } from "../errors.ts";

export interface Protocol extends Door {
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
  await app.register(async (scope: App) => {
    scope.addHook("onRoute", (route) => {
      route.schema = { ...route.schema, hide: true };
      route.config = { ...route.config, door: protocol };
    });
    scope.setErrorHandler((thrown, request, reply) => {
      const error = forClient(thrown, request);
      return protocol.sendError(reply.code(error.status).headers(error.headers), error);
    });
    await protocol.routes(scope, dependencies);
  });
}
