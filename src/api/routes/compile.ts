import type { FastifyReply } from "fastify";
import Type from "typebox";
import { OUTPUTS } from "../../build/request.ts";
import { renderDiagnostics } from "../../compiler/source/diagnostic.ts";
import type { Answer } from "../../jobs/tickets.ts";
import { askerOf } from "../asking.ts";
import { readProgram, tidyQuery } from "../bodies.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { HttpError } from "../errors.ts";
import { resultAsJson } from "../present.ts";
import {
  ACCEPTED,
  answer,
  Bytes,
  CompileBody,
  CompileQuery,
  CompileResult,
  ERRORS,
  Problem,
} from "../schemas.ts";
import { accepted, finishBuild, prefersAsync, startBuild } from "../submitting.ts";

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
      "application/problem+json": Problem,
    }),
    ...ERRORS,
  },
};

let turn: Promise<unknown> | undefined;

function endOfTurn(): Promise<unknown> {
  return (turn ??= new Promise((resolve) => setImmediate(() => resolve((turn = undefined)))));
}

export function compileRoute(app: App, dependencies: Dependencies): void {
  const { languages } = dependencies;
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
      const asker = askerOf(request);
      const { ticket, hit } = await startBuild(dependencies, asker, files, options);
      if (prefersAsync(request)) return accepted(reply, ticket);
      const finished = hit ?? (await finishBuild(dependencies, asker, ticket, reply));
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
