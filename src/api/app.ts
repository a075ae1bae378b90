// Builds the HTTP application. Listening is the caller's business.

import { randomUUID } from "node:crypto";
import type { TypeBoxTypeProvider } from "@fastify/type-provider-typebox";
import Fastify, { LogController } from "fastify";
import { LIMITS } from "../build/refusal.ts";
import { guard } from "./admission.ts";
import { acceptBodies } from "./bodies.ts";
import { EXPLORER } from "./compat/explorer/index.ts";
import { JUDGE0 } from "./compat/judge0/index.ts";
import { PISTON } from "./compat/piston/index.ts";
import { mount } from "./compat/protocol.ts";
import type { App, Dependencies } from "./dependencies.ts";
import {
  forClient,
  HttpError,
  invalid,
  refuseConnection,
  sendProblem,
  unavailable,
} from "./errors.ts";
import { ApiMetrics, metricsRoute } from "./metrics.ts";
import { documentApi } from "./openapi.ts";
import { aboutRoutes } from "./routes/about.ts";
import { artifactRoute } from "./routes/artifacts.ts";
import { codecRoutes } from "./routes/codec.ts";
import { compileRoute } from "./routes/compile.ts";
import { gradeRoute } from "./routes/grade.ts";
import { jobRoutes } from "./routes/jobs.ts";
import { playgroundRoutes } from "./routes/playground.ts";
import { problemRoutes } from "./routes/problems.ts";
import { runRoute } from "./routes/run.ts";
import { webhookRoute } from "./routes/webhooks.ts";

export async function buildApp(dependencies: Dependencies): Promise<App> {
  const { settings, log } = dependencies;
  // Three answers would use up Node's usual pool, and new pools then cost a tenth of a cache hit.
  Buffer.poolSize = 64 * 1024;
  const metrics = new ApiMetrics(dependencies);
  const app = Fastify({
    loggerInstance: log,
    // Fastify's own lines have the query, and a flag in it may hold source text.
    logController: new LogController({ disableRequestLogging: true }),
    // Each line names its request itself; a logger for each request costs a tenth of a cache hit.
    childLoggerFactory: (logger) => logger,
    routerOptions: { ignoreTrailingSlash: true },
    genReqId: () => randomUUID(),
    bodyLimit: LIMITS.requestBytes,
    trustProxy: settings.trustedProxies.length > 0 && [...settings.trustedProxies],
    requestTimeout: 300_000,
    ajv: { customOptions: { coerceTypes: false, removeAdditional: false } },
    schemaErrorFormatter: invalid,
    frameworkErrors: (error, _request, reply) =>
      void sendProblem(reply, new HttpError(400, error.message)),
    clientErrorHandler: refuseConnection,
    return503OnClosing: false,
  }).withTypeProvider<TypeBoxTypeProvider>();

  let isClosing = false;
  app.addHook("preClose", (done) => {
    isClosing = true;
    done();
  });

  app.addHook("onRequest", (request, reply, done) => {
    reply.header("x-request-id", request.id).header("x-content-type-options", "nosniff");
    if (isClosing) throw unavailable("Kiln is stopping", { connection: "close" });
    done();
  });
  await guard(app, dependencies);
  app.addHook("onResponse", (request, reply, done) => {
    const { id: reqId, method, owner } = request;
    const ms = Math.round(reply.elapsedTime);
    const [route, status] = [request.routeOptions.url, reply.statusCode];
    request.log.info({ reqId, method, route, status, owner, ms }, "request");
    metrics.countRequest(route, status);
    // A connection that is kept alive would hold up the close.
    if (isClosing) setImmediate(() => app.server.closeIdleConnections());
    done();
  });

  app.setErrorHandler((error, request, reply) => sendProblem(reply, forClient(error, request)));
  app.setNotFoundHandler((_request, reply) =>
    sendProblem(reply, new HttpError(404, "there is no such route; see /docs")),
  );

  await acceptBodies(app);
  await documentApi(app);
  for (const routes of [
    compileRoute,
    runRoute,
    gradeRoute,
    codecRoutes,
    problemRoutes,
    jobRoutes,
    artifactRoute,
    webhookRoute,
    aboutRoutes,
  ])
    routes(app, dependencies);
  metricsRoute(app, metrics);
  await app.register(playgroundRoutes);
  for (const protocol of [JUDGE0, PISTON, EXPLORER]) await mount(app, dependencies, protocol);
  return app;
}
