import Type from "typebox";
import { OWN_CALLBACKS } from "../asking.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { HttpError } from "../errors.ts";
import { jobAsJson } from "../present.ts";
import { answer, ERRORS } from "../schemas.ts";

const schema = {
  summary: "The secret that signs this key's webhooks",
  operationId: "webhookSecret",
  response: {
    200: answer("As Standard Webhooks libraries take it.", {
      "application/json": Type.Object({ secret: Type.String() }),
    }),
    ...ERRORS,
  },
};

export function webhookRoute(app: App, { service }: Dependencies): void {
  service.callbacks.compose(OWN_CALLBACKS, async (_id, ticket) => {
    try {
      return {
        method: "POST",
        json: await jobAsJson(service, ticket, await service.queue.status(ticket)),
      };
    } catch (error) {
      // Its result has expired.
      if (error instanceof HttpError) return undefined;
      throw error;
    }
  });

  app.get("/v1/webhook-secret", { schema }, ({ owner }, reply) => {
    reply.header("cache-control", "no-store");
    return { secret: service.callbacks.secretOf(owner) };
  });
}
