import { setImmediate as endOfTurn } from "node:timers/promises";
import type { FastifyReply } from "fastify";
import Type from "typebox";
import { OUTPUTS, resolveRequest } from "../../build/request.ts";
import { renderDiagnostics } from "../../compiler/source/diagnostic.ts";
import type { Status, Submission } from "../../jobs/job-queue.ts";
import type { Answer, Ticket } from "../../jobs/tickets.ts";
import { readProgram, tidyOptions } from "../bodies.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { jobUrl, resultAsJson } from "../present.ts";
import { HttpError, unavailable } from "../problems.ts";
import { answer, Bytes, CompileBody, CompileQuery, CompileResult, PROBLEMS } from "../schemas.ts";
import { type Interruption, whileWaiting } from "../waiting.ts";

const schema = {
  summary: "Compile a program",
  description:
    "A body that is neither JSON nor multipart is the source itself, with its options in the query. " +
    "Such a body, and a multipart one, get the bare artifact unless `Accept` names `application/json`. " +
    "With `Prefer: respond-async` the answer is 202.",
  operationId: "compile",
  querystring: CompileQuery,
  body: { content: { "application/json": { schema: CompileBody } } },
  response: {
    200: answer("The artifact.", {
      "application/json": CompileResult,
      "text/plain": Type.String(),
      "application/octet-stream": Bytes,
    }),
    202: answer("Accepted; `Location` names the job.", {
      "application/json": Type.Object({ id: Type.String() }),
    }),
    422: answer("The program is wrong, or too much for a limit.", {
      "application/json": CompileResult,
      "text/plain": Type.String(),
    }),
    ...PROBLEMS,
  },
};

/** Bodies that are bytes have nothing to validate, so only the OpenAPI document lists them. */
export const OTHER_BODIES = {
  "application/octet-stream": { schema: Bytes },
  "multipart/form-data": { schema: Type.Object({ file: Type.Array(Bytes) }) },
};

export function compileRoute(
  app: App,
  { service, isConnected, waitSeconds, stopping }: Dependencies,
): void {
  function submit(submission: Submission): Promise<Ticket> {
    if (!isConnected()) throw unavailable("the queue is unreachable");
    return service.submit(submission);
  }

  async function wait(ticket: Ticket, signal: AbortSignal): Promise<Status> {
    try {
      return await service.queue.follow(ticket, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
      const reason = signal.reason as Interruption;
      if (reason === "left") return service.queue.cancel(ticket);
      const detail =
        reason === "late" ? `the job did not finish in ${waitSeconds} s` : "Kiln is stopping";
      throw unavailable(`${detail}; the job is kept at ${jobUrl(ticket.id)}`, {
        location: jobUrl(ticket.id),
      });
    }
  }

  async function build(submission: Submission, reply: FastifyReply): Promise<Answer> {
    const ticket = await submit(submission);
    const status = await wait(ticket, whileWaiting(reply, stopping, waitSeconds));
    if (status.state === "cancelled") throw new HttpError(409, "the job was cancelled");
    if (status.state !== "done") throw new Error(`the job ended as ${status.state}`);
    const content = await service.collect(ticket, status.outcome);
    if (status.outcome.blob && !content)
      throw new Error("the artifact is not in this server's data folder");
    return { ticket: { ...ticket, outcome: status.outcome }, content };
  }

  app.post<{ Querystring: CompileQuery }>(
    "/v1/compile",
    {
      schema,
      preValidation(request, _reply, done) {
        tidyOptions(request.query);
        done();
      },
    },
    async (request, reply: FastifyReply) => {
      const { files, options, isJson } = await readProgram(request);
      const submission = {
        id: request.id,
        owner: request.owner,
        request: resolveRequest(files, options),
        options,
      };
      const hit = await service.fromCache(submission);
      const { prefer, accept } = request.headers;

      if (prefer && /(^|,)\s*respond-async\s*([,;]|$)/i.test(String(prefer))) {
        const { id } = hit?.ticket ?? (await submit(submission));
        reply.code(202).headers({ location: jobUrl(id), "preference-applied": "respond-async" });
        return { id };
      }
      const finished = hit ?? (await build(submission, reply));
      // Answers that leave together wake their clients once, which costs more than making one does.
      if (hit) await endOfTurn();
      reply.code(finished.content ? 200 : 422);
      if (!isJson && !/application\/json/i.test(accept ?? "")) return bare(finished, reply);
      reply.header("content-type", "application/json; charset=utf-8");
      return resultAsJson(finished.ticket, finished.content);
    },
  );
}

/** For shells: the artifact itself, or the messages as a compiler prints them. */
function bare({ ticket, content }: Answer, reply: FastifyReply): Buffer | string {
  const { outcome } = ticket;
  reply.header("kiln-job", ticket.id).header("kiln-cached", String(outcome.cached));
  if (!content) return renderDiagnostics(outcome.diagnostics);
  if (outcome.diagnostics.length > 0) reply.header("kiln-warnings", outcome.diagnostics.length);
  reply.type(OUTPUTS[ticket.emit].mediaType);
  return content;
}
