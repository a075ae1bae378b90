import type { FastifyReply } from "fastify";
import { resolveProgram } from "../../build/request.ts";
import {
  checkArguments,
  type GivenLimits,
  LIMIT_NAMES,
  resolveLimits,
} from "../../judge/limits.ts";
import { decoded, readProgram, tidyQuery } from "../bodies.ts";
import type { App, Dependencies } from "../dependencies.ts";
import { RunBody, RunQuery, RunResult } from "../judge-schemas.ts";
import { ACCEPTED, answer, ERRORS } from "../schemas.ts";
import { perform } from "../submitting.ts";

const schema = {
  summary: "Compile and run a program",
  description:
    "Whatever becomes of the program is a verdict, with status 200. " +
    "A body that is neither JSON nor multipart is the source itself, with its options in the query.",
  operationId: "run",
  querystring: RunQuery,
  body: { content: { "application/json": { schema: RunBody } } },
  response: {
    200: answer("The verdict and the output.", { "application/json": RunResult }),
    202: ACCEPTED,
    ...ERRORS,
  },
};

export function runRoute(app: App, dependencies: Dependencies): void {
  const { languages } = dependencies;
  app.post<{ Querystring: RunQuery }>(
    "/v1/run",
    { schema, preValidation: tidyQuery },
    async (request, reply: FastifyReply) => {
      const {
        files,
        options,
        query,
        json = {},
        stdinPart,
      } = await readProgram<RunQuery, RunBody>(request, RunQuery, languages);
      const {
        stdin = query.stdin ?? "",
        args = query.args ?? [],
        encoding = query.encoding ?? "utf8",
      } = json;
      const limits = resolveLimits({ ...limitsIn(query), ...json.limits });
      const { language } = resolveProgram(files, options, languages);
      const input = stdinPart ?? decoded(stdin, encoding, "`stdin`");
      return perform(
        dependencies,
        reply,
        {
          kind: "run",
          files,
          options,
          stdin: input,
          args: checkArguments(args),
          limits,
          encoding,
        },
        [language.id],
      );
    },
  );
}

function limitsIn(query: RunQuery): GivenLimits {
  return Object.fromEntries(
    LIMIT_NAMES.flatMap((name) => (query[name] ? [[name, Number(query[name])]] : [])),
  );
}
