// The baseline for cache hits: a route that answers every POST with the bytes on standard input.

import { buffer } from "node:stream/consumers";
import Fastify from "fastify";

const answer = await buffer(process.stdin);
const app = Fastify();
app.post("/v1/compile", (_request, reply) => reply.type("application/json").send(answer));
console.log(await app.listen({ host: "127.0.0.1", port: 0 }));
