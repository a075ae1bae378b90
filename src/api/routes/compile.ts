import { setImmediate as endOfTurn } from "node:timers/promises";
import type { FastifyReply } from "fastify";
import Type from "typebox";
import { OUTPUTS, resolveRequest } from "../../build/request.ts";
import { renderDiagnostics } from "../../compiler/source/diagnostic.ts";
import type { BuildOutcome } from "../../jobs/contract.ts";
import type { Submission } from "../../jobs/job-queue.ts";
import type { Answer, AskedBuild, Queued } from "../../jobs/tickets.ts";
import { readProgram, tidyQuery } from "../bodies.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { resultAsJson } from "../present.ts";
import { HttpError } from "../problems.ts";
import {
  ACCEPTED,
  answer,
  Bytes,
  CompileBody,
  CompileQuery,
  CompileResult,
  PROBLEMS,
} from "../schemas.ts";
import { accepted, checkServed, outcomeOf, prefersAsync } from "../submitting.ts";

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
    202: ACCEPTED,
    422: answer("The program is wrong, or too much for a limit.", {
      "application/json": CompileResult,
      "text/plain": Type.String(),
    }),
    ...PROBLEMS,
  },
};

export function compileRoute(app: App, dependencies: Dependencies): void {
  const { service, languages } = dependencies;

  function submit(submission: Submission): Promise<AskedBuild & Queued> {
    checkServed(dependencies, [submission.request.language.id]);
    return service.submit(submission);
  }

  async function build(submission: Submission, reply: FastifyReply): Promise<Answer> {
    const ticket = await submit(submission);
    const outcome = (await outcomeOf(dependencies, ticket, reply)) as BuildOutcome;
    const content = await service.collect(ticket, outcome);
    if (outcome.blob && !content)
      throw new Error("the artifact is not in this server's data folder");
    return { ticket: { ...ticket, outcome }, content };
  }

  app.post<{ Querystring: CompileQuery }>(
    "/v1/compile",
    { schema, preValidation: tidyQuery },
    async (request, reply: FastifyReply) => {
      const sent = await readProgram<CompileQuery, CompileBody>(request, CompileQuery, languages);
      const {
        files,
        query,
        json,
        options: { language, optimize, flags },
      } = sent;
      if (sent.stdinPart) throw new HttpError(400, "only a program that is run has a `stdin`");
      const [emit, target] = [json?.emit ?? query.emit, json?.target ?? query.target];
      const options = {
        language,
        emit,
        optimize,
        flags,
        target,
        templates: json?.templates,
        entry: json?.entry ?? query.entry,
        lenient: json?.lenient ?? (query.lenient && query.lenient === "true"),
        backendFlags: json?.backendFlags,
        listing: json?.listing,
      };
      const submission = {
        id: request.id,
        owner: request.owner,
        request: resolveRequest(files, options, languages),
        options,
      };
      const hit = await service.fromCache(submission);
      if (prefersAsync(request)) return accepted(reply, hit?.ticket ?? (await submit(submission)));
      const finished = hit ?? (await build(submission, reply));
      // Answers that leave together wake their clients once, which costs more than making one does.
      if (hit) await endOfTurn();
      reply.code(finished.content ? 200 : 422);
      if (!json && !/application\/json/i.test(request.headers.accept ?? ""))
        return bare(finished, reply);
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
