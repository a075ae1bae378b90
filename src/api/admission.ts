// What every request meets before its body is read: CORS, its key, and that key's rate.

import rateLimit from "@fastify/rate-limit";
import type { FastifyRequest } from "fastify";
import { PREFIX } from "../jobs/redis.ts";
import { type Door, identifier } from "./access.ts";
import type { App, Dependencies } from "./dependencies.ts";
import { HttpError } from "./errors.ts";

declare module "fastify" {
  interface FastifyInstance {
    /** For a request that holds several submissions. It has already counted as one. */
    countAs(request: FastifyRequest, submissions: number): Promise<void>;
  }
}

const OWN: Door = { name: "v1" };
const RATE_WINDOW_MS = 60_000;
const SHOWN_HEADERS = [
  "location",
  "retry-after",
  "etag",
  "x-request-id",
  "kiln-job",
  "kiln-cached",
  "kiln-warnings",
  "kiln-verdict",
];

export async function guard(app: App, dependencies: Dependencies): Promise<void> {
  const {
    redis,
    settings: { corsOrigins },
  } = dependencies;
  if (corsOrigins.length > 0) {
    await app.register(import("@fastify/cors"), {
      origin: corsOrigins.includes("*") ? "*" : [...corsOrigins],
      methods: ["GET", "POST", "PUT", "DELETE"],
      exposedHeaders: SHOWN_HEADERS,
      maxAge: 600,
    });
  }
  await app.register(rateLimit, { global: false, redis, nameSpace: `${PREFIX}:rate:` });
  const count = app.createRateLimit({
    timeWindow: RATE_WINDOW_MS,
    keyGenerator: ({ owner }) => owner,
    max: ({ caller }) => caller.rate as number,
  });
  const identify = identifier(dependencies);

  app.decorateRequest("owner", "").decorateRequest("caller");
  app.addHook("onRoute", (route) => {
    if (route.url.startsWith("/v1/")) route.config = { ...route.config, door: OWN };
  });
  app.addHook("onRequest", async (request) => {
    const { id, rate } = (request.caller = await identify(request));
    request.owner = id;
    // Only what makes work counts, so a client that polls never loses its result.
    if (rate === undefined || (request.method !== "POST" && request.method !== "PUT")) return;
    const tally = await count(request);
    if (!tally.isAllowed && tally.isExceeded) throw tooOften(rate, tally.ttlInSeconds);
  });

  app.decorate("countAs", async (request: FastifyRequest, submissions: number) => {
    const { rate } = request.caller;
    if (rate === undefined) return;
    const countRest = (refund: boolean): Promise<Awaited<ReturnType<typeof count>>[]> =>
      Promise.all(Array.from({ length: submissions - 1 }, () => count(request, { refund })));
    const tally = (await countRest(false)).at(-1);
    if (!tally || tally.isAllowed || !tally.isExceeded) return;
    // What is left of the minute may still take a smaller request.
    await countRest(true);
    throw tooOften(rate, tally.ttlInSeconds, `, and this request counts as ${submissions}`);
  });
}

function tooOften(rate: number, seconds: number, more = ""): HttpError {
  return new HttpError(429, `you may submit ${rate} times a minute${more}`, {
    "retry-after": String(seconds),
  });
}
