// What this server offers, and whether it is well.

import Type from "typebox";
import { emitsOf } from "../../build/request.ts";
import { buildInfo } from "../../toolchain/installation.ts";
import { ARCHITECTURES, NATIVE } from "../../toolchain/targets.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { unavailable } from "../errors.ts";
import { answer, ERRORS, LanguageInfo } from "../schemas.ts";

const Languages = Type.Array(LanguageInfo);
const Health = Type.Object({ status: Type.String() });
const Readiness = Type.Object({
  status: Type.String(),
  workers: Type.Integer(),
  accounting: Type.String({
    description:
      "How runs are measured: `cgroup v2`, `cgroup v1` or `polling`; several if the workers differ.",
  }),
});

export function aboutRoutes(
  app: App,
  { service: { roster }, keys, languages }: Dependencies,
): void {
  const { version: kilnVersion } = buildInfo();
  const describe = <T extends typeof Languages | typeof Health | typeof Readiness>(
    operationId: string,
    summary: string,
    schema: T,
  ) => ({
    schema: {
      operationId,
      summary,
      response: { 200: answer(`${summary}.`, { "application/json": schema }), ...ERRORS },
    },
  });

  app.get(
    "/v1/languages",
    describe("listLanguages", "The languages that are installed", Languages),
    () =>
      languages.all.flatMap((language) => {
        const { id, title, toolName, extensions, find, dialect, timeMultiplier = 1 } = language;
        const version = id === "mc" ? kilnVersion : roster.versionOf(id);
        if (find && version === undefined) return [];
        return {
          id,
          name: title,
          compiler: `${toolName} ${version ?? ""}`.trim(),
          ...(version && { version }),
          extensions: [...extensions],
          emits: emitsOf(language),
          targets:
            (dialect || id === "bgn") && !find ? Object.keys(ARCHITECTURES) : [NATIVE.architecture],
          timeMultiplier,
        };
      }),
  );

  app.get("/healthz", describe("health", "The process is alive", Health), () => ({ status: "ok" }));

  app.get(
    "/readyz",
    describe("readiness", "Redis, the store and a worker are there", Readiness),
    async () => {
      const [workers] = await Promise.all([roster.refresh(), keys.areRequired()]);
      if (workers.length === 0) throw unavailable("no worker is running");
      const methods = new Set(workers.map(({ accounting }) => accounting.method));
      return { status: "ready", workers: workers.length, accounting: [...methods].join(", ") };
    },
  );
}
