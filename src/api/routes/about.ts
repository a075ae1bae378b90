// What this server offers, and whether it is well.

import Type from "typebox";
import { EMITS, showsOwnCompiler } from "../../build/request.ts";
import { buildInfo } from "../../toolchain/installation.ts";
import { LANGUAGE_IDS, LANGUAGES } from "../../toolchain/languages.ts";
import { ARCHITECTURES } from "../../toolchain/targets.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { unavailable } from "../problems.ts";
import { answer, PROBLEMS } from "../schemas.ts";

const Strings = Type.Array(Type.String());
const Languages = Type.Array(
  Type.Object({
    id: Type.String(),
    name: Type.String(),
    compiler: Type.String({ description: "With its version, if a worker is there to tell." }),
    extensions: Strings,
    emits: Strings,
    targets: Strings,
  }),
);
const Health = Type.Object({ status: Type.String() });
const Readiness = Type.Object({ status: Type.String(), workers: Type.Integer() });

export function aboutRoutes(app: App, { service: { roster } }: Dependencies): void {
  const { version } = buildInfo();
  const describe = <T extends typeof Languages | typeof Health | typeof Readiness>(
    operationId: string,
    summary: string,
    schema: T,
  ) => ({
    schema: {
      operationId,
      summary,
      response: { 200: answer(`${summary}.`, { "application/json": schema }), ...PROBLEMS },
    },
  });

  app.get("/v1/languages", describe("listLanguages", "The languages", Languages), () =>
    LANGUAGE_IDS.map((id) => ({
      id,
      name: LANGUAGES[id].title,
      compiler:
        id === "mc" ? `kiln ${version}` : `clang ${roster.workers[0]?.llvmVersion ?? ""}`.trim(),
      extensions: [...LANGUAGES[id].extensions],
      emits: EMITS.filter((emit) => id === "mc" || !showsOwnCompiler(emit)),
      targets: Object.keys(ARCHITECTURES),
    })),
  );

  app.get("/healthz", describe("health", "The process is alive", Health), () => ({ status: "ok" }));

  app.get("/readyz", describe("readiness", "Redis and a worker are there", Readiness), async () => {
    const { length: workers } = await roster.refresh();
    if (workers === 0) throw unavailable("no worker is running");
    return { status: "ready", workers };
  });

  app.get("/", { schema: { hide: true } }, (_request, reply) => reply.redirect("/docs"));
}
