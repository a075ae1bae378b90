import { PassThrough } from "node:stream";
import type { FastifyReply } from "fastify";
import Type from "typebox";
import { isPending, type Status } from "../../jobs/job-queue.ts";
import type { Ticket } from "../../jobs/tickets.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { Job, JobParams } from "../job-schemas.ts";
import { jobAsJson, noSuchJob } from "../present.ts";
import { answer, PROBLEMS } from "../schemas.ts";
import { whileWaiting } from "../waiting.ts";

const KEEP_ALIVE_MS = 15_000;

const JSON_TYPE = "application/json; charset=utf-8";

export function jobRoutes(app: App, { service, stopping }: Dependencies): void {
  const common = {
    params: JobParams,
    response: { 200: answer("The job.", { "application/json": Job }), ...PROBLEMS },
  };

  async function find({
    params,
    owner,
  }: {
    params: { id: string };
    owner: string;
  }): Promise<Ticket> {
    const ticket = await service.find(params.id, owner);
    if (!ticket) throw noSuchJob();
    return ticket;
  }

  app.get<{ Params: { id: string } }>(
    "/v1/jobs/:id",
    { schema: { ...common, summary: "Look at a job", operationId: "getJob" } },
    async (request, reply: FastifyReply) => {
      const ticket = await find(request);
      return reply
        .type(JSON_TYPE)
        .send(await jobAsJson(service, ticket, await service.queue.status(ticket)));
    },
  );

  const cancelling = {
    ...common,
    summary: "Cancel a job",
    description: "A job that has ended stays as it is. Equal requests by others go on.",
    operationId: "cancelJob",
  };
  app.delete("/v1/jobs/:id", { schema: cancelling }, async (request, reply: FastifyReply) => {
    const ticket = await find(request);
    return reply
      .type(JSON_TYPE)
      .send(await jobAsJson(service, ticket, await service.queue.cancel(ticket)));
  });

  const following = {
    summary: "Follow a job",
    description:
      "An event for the present state and each later one, named after it, with the job as its data.",
    operationId: "followJob",
    params: JobParams,
    response: {
      200: answer("Server-sent events.", { "text/event-stream": Type.Unknown() }),
      ...PROBLEMS,
    },
  };
  app.get("/v1/jobs/:id/events", { schema: following }, async (request, reply) => {
    const ticket = await find(request);
    // A job that is gone gets its 404 or 410 before the stream starts.
    const eventOf = async (status: Status): Promise<string> =>
      `event: ${status.state}\ndata: ${await jobAsJson(service, ticket, status)}\n\n`;
    const first = await service.queue.status(ticket);
    const firstEvent = await eventOf(first);
    reply.type("text/event-stream").header("cache-control", "no-store");
    if (!isPending(first.state)) return reply.send(Buffer.from(firstEvent));

    const stream = new PassThrough();
    const keepAlive = setInterval(() => stream.write(":\n\n"), KEEP_ALIVE_MS);
    const send = async (status: Status): Promise<void> => void stream.write(await eventOf(status));
    const onChange = (status: Status): void => {
      if (isPending(status.state)) void send(status);
    };
    const signal = whileWaiting(reply, stopping);
    void service.queue
      .follow(ticket, signal, onChange)
      .then(send)
      // The stream just ends, and a client that connects again learns why.
      .catch(
        (error: unknown) =>
          signal.aborted ||
          request.log.warn({ reqId: request.id, err: error }, "events ended early"),
      )
      .finally(() => {
        clearInterval(keepAlive);
        stream.end();
      });
    return reply.send(stream);
  });
}
