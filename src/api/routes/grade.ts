import type { FastifyReply } from "fastify";
import Type from "typebox";
import { languageCalled, type ProgramOptions, resolveProgram } from "../../build/request.ts";
import { quote } from "../../compiler/source/wording.ts";
import type { Needs } from "../../jobs/contract.ts";
import { languagesOf, needsOf, obtainable } from "../../jobs/needs.ts";
import type { GradeTask } from "../../jobs/tasks.ts";
import {
  type InlineChecker,
  type InlineProblem,
  inlineProblem,
} from "../../judge/inline-problem.ts";
import { SUBMISSION_BOUNDS, submittedIn } from "../../judge/packages/submitted.ts";
import { isZip, readZip } from "../../judge/packages/tree.ts";
import { type Format, MEDIA_TYPES } from "../../judge/reports/formats.ts";
import { REPORTS } from "../../judge/reports/index.ts";
import type { Grade } from "../../judge/results.ts";
import { asBuffer, type InputFile } from "../../sandbox/staging.ts";
import { requireAdmin } from "../access.ts";
import { decoded, decodedFiles, readProgram, tidyQuery } from "../bodies.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { HttpError } from "../errors.ts";
import { GradeBody, GradeQuery, GradeResult } from "../judge-schemas.ts";
import { ACCEPTED, answer, ERRORS } from "../schemas.ts";
import { perform, prefersAsync } from "../submitting.ts";
import { findProblem } from "./problems.ts";

const schema = {
  summary: "Grade a program",
  description:
    "Against `tests`, or against an uploaded `problem`, which alone sets limits, flags and optimisation. " +
    "The submission may be one zip. " +
    "Whatever becomes of the program is a verdict, with status 200, and is also in the header `Kiln-Verdict` of a report.",
  operationId: "grade",
  querystring: GradeQuery,
  body: { content: { "application/json": { schema: GradeBody } } },
  response: {
    200: answer("The verdicts, or the report that was asked for.", {
      "application/json": GradeResult,
      "*/*": Type.String(),
    }),
    202: ACCEPTED,
    ...ERRORS,
  },
};

export function gradeRoute(app: App, dependencies: Dependencies): void {
  const { languages, problems, service } = dependencies;
  app.post<{ Querystring: GradeQuery }>(
    "/v1/grade",
    { schema, preValidation: tidyQuery },
    async (request, reply: FastifyReply) => {
      if (request.headers["content-type"] === "application/zip")
        request.query.name ??= "submission.zip";
      const sent = await readProgram<GradeQuery, GradeBody>(request, GradeQuery, languages);
      const { options, query, json = {}, stdinPart } = sent;
      const files = await unlessZipped(sent.files);
      const { problem: name = query.problem, reveal = query.reveal === "true" } = json;
      const {
        stopOnFailure: stopsOnFailure = query.stopOnFailure && query.stopOnFailure === "true",
      } = json;
      if (stdinPart) throw new HttpError(400, "the tests give the input, so there is no `stdin`");
      if (query.report && prefersAsync(request))
        throw new HttpError(400, "a job's result is JSON; ask for a `report` only when waiting");

      let problem: GradeTask["problem"];
      let chosen = languageCalled(options.language, languages);
      let needs: Needs;
      if (name === undefined) {
        problem = inlineOf(json, options);
        needs = needsOf(inlineProblem(problem), languages);
        chosen = resolveProgram(files, options, languages).language;
      } else {
        refuseOverrides({ ...json, ...options });
        if (reveal) requireAdmin(request);
        const { revision, settlement, needs: kept = [] } = await findProblem(problems, name);
        problem = { revision, settlement };
        needs = [...(chosen ? [] : languagesOf(files, languages)), ...kept];
      }
      const submission = { files, language: options.language };
      const task = {
        kind: "grade",
        submission,
        problem,
        reveals: reveal || name === undefined,
        stopsOnFailure,
      } as const;
      const { report } = query;
      return perform(
        dependencies,
        reply,
        task,
        [...(chosen ? [chosen.id] : []), ...obtainable(needs, service.roster)],
        report &&
          ((result) => asReport(reply, report, name ?? "tests", files[0]?.name ?? "", result)),
      );
    },
  );
}

async function unlessZipped(files: readonly InputFile[]): Promise<readonly InputFile[]> {
  const [only, ...others] = files;
  if (!only || others.length > 0 || !isZip(only.name)) return files;
  return (await submittedIn(await readZip(asBuffer(only.content), SUBMISSION_BOUNDS))).files;
}

function asReport(
  reply: FastifyReply,
  format: Format,
  problem: string,
  name: string,
  json: Buffer,
): string {
  const { id, ...grade } = JSON.parse(json.toString()) as Grade & { id: string };
  reply
    .type(`${MEDIA_TYPES[format]}; charset=utf-8`)
    .headers({ "kiln-job": id, "kiln-verdict": grade.verdict });
  return REPORTS[format]({ problem, entries: [{ name, grade }], isClass: false });
}

function refuseOverrides(fields: Readonly<Record<string, unknown>>): void {
  const given = ["tests", "checker", "interactor", "limits", "flags", "optimize"].find(
    (name) => fields[name] !== undefined,
  );
  if (given) throw new HttpError(400, `with \`problem\`, the problem alone sets ${quote(given)}`);
}

function inlineOf(
  { tests, checker = {}, interactor, limits, encoding }: GradeBody,
  { optimize, flags }: ProgramOptions,
): InlineProblem {
  if (!tests) throw new HttpError(400, "send `tests`, or name a `problem`");
  const { type, files: _files, args: _args, ...comparison } = checker;
  const isProgram = type === "kattis" || type === "testlib";
  const [stray] = isProgram
    ? Object.keys(comparison)
    : Object.keys(checker).filter((key) => key === "files" || key === "args");
  if (stray)
    throw new HttpError(400, `the checker ${quote(type ?? "tokens")} has no ${quote(stray)}`);
  return {
    tests: tests.map(({ input = "", expected, ...rest }, index) => {
      if (expected === undefined && !isProgram && !interactor)
        throw new HttpError(400, `\`tests.${index}\` needs \`expected\``);
      return {
        ...rest,
        input: decoded(input, encoding, `\`tests.${index}.input\``),
        expected: decoded(expected ?? "", encoding, `\`tests.${index}.expected\``),
      };
    }),
    checker: isProgram ? programOf({ ...checker, type }) : { type, ...comparison },
    interactor: interactor && programOf(interactor),
    limits,
    optimize,
    flags,
  };
}

function programOf({
  type,
  files = [],
  args,
}: NonNullable<GradeBody["interactor"]>): InlineChecker {
  if (files.length === 0) throw new HttpError(400, `a ${type} program needs its \`files\``);
  return { type, files: decodedFiles(files), args };
}
