// What every request meets before its body is read: CORS, its key, and that key's rate.

import rateLimit from "@fastify/rate-limit";
import { PREFIX } from "../jobs/redis.ts";
import { type Door, identifier } from "./access.ts";
import type { App, Dependencies } from "./dependencies.ts";
import { HttpError } from "./problems.ts";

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
    if (tally.isAllowed || !tally.isExceeded) return;
    throw new HttpError(429, `you may submit ${rate} times a minute`, {
      "retry-after": String(tally.ttlInSeconds),
    });
  });
}
