import type { FastifyReply } from "fastify";
import Type from "typebox";
import type { Status } from "../../jobs/job-queue.ts";
import type { Ticket } from "../../jobs/tickets.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { sendEvents } from "../job-events.ts";
import { Job, JobParams } from "../job-schemas.ts";
import { jobAsJson, noSuchJob } from "../present.ts";
import { answer, ERRORS } from "../schemas.ts";

export function jobRoutes(app: App, dependencies: Dependencies): void {
  const { service } = dependencies;
  const common = {
    params: JobParams,
    response: { 200: answer("The job.", { "application/json": Job }), ...ERRORS },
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

  async function show(reply: FastifyReply, ticket: Ticket, status: Status): Promise<FastifyReply> {
    const json = await jobAsJson(
      service,
      ticket,
      status,
      await service.callbacks.historyOf(ticket),
    );
    return reply.type("application/json; charset=utf-8").send(json);
  }

  app.get<{ Params: { id: string } }>(
    "/v1/jobs/:id",
    { schema: { ...common, summary: "Look at a job", operationId: "getJob" } },
    async (request, reply: FastifyReply) => {
      const ticket = await find(request);
      return show(reply, ticket, await service.queue.status(ticket));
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
    return show(reply, ticket, await service.queue.cancel(ticket));
  });

  const following = {
    summary: "Follow a job",
    description:
      "An event for the present state and each later one, named after it, with the job as its data. " +
      "A grading that was submitted with `Prefer: respond-async` also has a `test` event for each test that ends while it runs.",
    operationId: "followJob",
    params: JobParams,
    response: {
      200: answer("Server-sent events.", { "text/event-stream": Type.Unknown() }),
      ...ERRORS,
    },
  };
  app.get("/v1/jobs/:id/events", { schema: following }, async (request, reply: FastifyReply) =>
    sendEvents(dependencies, await find(request), reply),
  );
}
