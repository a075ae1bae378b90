import type { App } from "../dependencies.ts";

export async function playgroundRoutes(app: App): Promise<void> {
  app.get("/", { schema: { hide: true } }, (_request, reply) => reply.redirect("/docs"));
}
