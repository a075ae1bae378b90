import type { FastifyReply, FastifyRequest } from "fastify";
import Type from "typebox";
import { quote } from "../../compiler/source/wording.ts";
import { languagesOf, needsOf, obtainable } from "../../jobs/needs.ts";
import {
  describeProblem,
  type ProblemRecord,
  type Problems,
  type Refusal,
} from "../../jobs/tasks.ts";
import { PROBLEM_BOUNDS, readProblem } from "../../judge/packages/read-problem.ts";
import { readZip } from "../../judge/packages/tree.ts";
import { isAdmin, requireAdmin } from "../access.ts";
import { readUpload } from "../bodies.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { HttpError } from "../errors.ts";
import { ProblemParams, ProblemSummary } from "../judge-schemas.ts";
import { ACCEPTED, answer, ERRORS } from "../schemas.ts";
import { perform } from "../submitting.ts";

interface Named {
  Params: { name: string };
  Reply: unknown;
}

const PATH = "/v1/problems/:name";
const summarised = {
  200: answer("The problem's summary.", { "application/json": ProblemSummary }),
  ...ERRORS,
};

export async function findProblem(problems: Problems, name: string): Promise<ProblemRecord> {
  const record = await problems.find(name);
  if (!record)
    throw new HttpError(404, `there is no problem called ${quote(name)}; see /v1/problems`);
  return record;
}

export function problemRoutes(app: App, dependencies: Dependencies): void {
  const { problems, languages, service } = dependencies;
  // Before the body is read, so that only an admin can make the server hold one.
  const onRequest = async (request: FastifyRequest): Promise<void> => requireAdmin(request);

  const uploading = {
    summary: "Upload a problem",
    description:
      "The body is a zip of a Kattis package or of a folder of tests. Its checker is built and its time limit found " +
      "before it takes the name; if that fails, the answer is 422 and any earlier problem of the name stays. For an admin.",
    operationId: "putProblem",
    params: ProblemParams,
    response: { ...summarised, 202: ACCEPTED },
  };
  app.put<Named>(PATH, { schema: uploading, onRequest }, async (request, reply: FastifyReply) => {
    const zip = await readUpload(request);
    if (!Buffer.isBuffer(zip)) throw new HttpError(400, "send the problem as a zip");
    const tree = await readZip(zip, PROBLEM_BOUNDS);
    const problem = readProblem(tree);
    request.body = zip;
    const needs = needsOf(problem, languages);
    const solutions = languagesOf(
      problem.references?.flatMap(({ files }) => files) ?? [],
      languages,
    );
    const all = obtainable([...needs, ...solutions], service.roster);
    const revision = await problems.addRevision(tree.files);
    return perform(
      dependencies,
      reply,
      { kind: "publish", name: request.params.name, revision, needs },
      // A solution that cannot be run is only noted.
      service.roster.placeFor(all, revision) ? all : obtainable(needs, service.roster),
      (json) => {
        const { refusal } = JSON.parse(json.toString()) as Partial<Refusal>;
        if (refusal) throw new HttpError(422, refusal);
        return json;
      },
    );
  });

  const listing = {
    summary: "List the problems",
    operationId: "listProblems",
    response: {
      200: answer("Their summaries.", { "application/json": Type.Array(ProblemSummary) }),
      ...ERRORS,
    },
  };
  app.get<{ Reply: unknown }>(
    "/v1/problems",
    { schema: listing },
    async (request, reply: FastifyReply) =>
      reply.send(
        (await problems.list()).map((record) => describeProblem(record, isAdmin(request))),
      ),
  );

  const looking = {
    summary: "Look at a problem",
    operationId: "getProblem",
    params: ProblemParams,
    response: summarised,
  };
  app.get<Named>(PATH, { schema: looking }, async (request, reply: FastifyReply) =>
    reply.send(describeProblem(await findProblem(problems, request.params.name), isAdmin(request))),
  );

  const deleting = {
    summary: "Delete a problem",
    description: "Jobs that were submitted to it still finish. For an admin.",
    operationId: "deleteProblem",
    params: ProblemParams,
    response: { 204: Type.Null({ description: "It is gone." }), ...ERRORS },
  };
  app.delete<Named>(PATH, { schema: deleting, onRequest }, async (request, reply) => {
    await problems.remove((await findProblem(problems, request.params.name)).name);
    return reply.code(204).send(null);
  });
}
