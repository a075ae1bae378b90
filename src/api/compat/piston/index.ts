// Piston v2. docs/piston.md lists what differs.

import type { FastifyRequest } from "fastify";
import { type BatchResult, type BatchRunResult, resolveBatch } from "../../../judge/batch.ts";
import { HttpError } from "../../errors.ts";
import { enqueue, resultOf } from "../../submitting.ts";
import { isCompiled } from "../offered.ts";
import type { Protocol } from "../protocol.ts";
import { readRequest } from "./request.ts";
import { listRuntimes } from "./runtimes.ts";
import { compileStage, runStage } from "./stages.ts";

/** That of a server of one's own, and that of the public service. */
const PREFIXES = ["/api/v2", "/api/v2/piston"];

/** `fetch` calls a body text/plain unless it is told otherwise, and piston-client does not tell it. */
async function expectJson({ headers }: FastifyRequest): Promise<void> {
  if (!/^(application\/json|text\/plain)\s*(;|$)/i.test(headers["content-type"] ?? ""))
    throw new HttpError(415, "requests must be of type application/json");
  headers["content-type"] = "application/json";
}

export const PISTON: Protocol = {
  name: "piston",
  // The public service takes its keys without a scheme.
  secretOf: ({ headers }) => /^\S+$/.exec(headers.authorization ?? "")?.[0],
  sendError: (reply, { message }) => reply.send({ message }),
  routes(app, dependencies) {
    for (const prefix of PREFIXES) {
      app.get(`${prefix}/runtimes`, () => listRuntimes(dependencies));
      app.post(`${prefix}/execute`, { preParsing: expectJson }, async (request, reply) => {
        const [runtime, batch] = readRequest(
          dependencies,
          (request.body ?? {}) as Record<string, unknown>,
        );
        const { language } = resolveBatch(batch, dependencies.languages);
        const ticket = await enqueue(dependencies, request, { kind: "batch", ...batch }, [
          language,
        ]);
        const { compilation, runs } = JSON.parse(
          (await resultOf(dependencies, ticket, reply)).toString(),
        ) as BatchResult;
        const compile = compileStage(compilation);
        return {
          language: runtime.name,
          version: runtime.version,
          run: compile.status ? compile : runStage(runs[0] as BatchRunResult),
          ...(isCompiled(runtime.language) && { compile }),
        };
      });
    }
    app.all("/api/v2/*", () => {
      throw new HttpError(404, "Not Found");
    });
  },
};
