// Compiler Explorer's REST API; docs/compiler-explorer.md says what differs.

import type {
  FastifyReply,
  FastifyRequest,
  RouteHandlerMethod,
  RouteShorthandOptions,
} from "fastify";
import Negotiator from "negotiator";
import { quote } from "../../../compiler/source/wording.ts";
import { buildInfo } from "../../../toolchain/installation.ts";
import type { App, Dependencies } from "../../dependencies.ts";
import { HttpError } from "../../errors.ts";
import type { Protocol } from "../protocol.ts";
import { asJson, asText } from "./answer.ts";
import { Catalog, type Entry } from "./catalog.ts";
import { compile, mainFileOf } from "./compile.ts";
import { Body, fromJson, fromText, Query } from "./request.ts";

const JSON_TYPE = "application/json";
const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"] as const;
const LANGUAGE_FIELDS = ["id", "name", "extensions", "monaco"];
const COMPILER_FIELDS = ["id", "name", "lang", "compilerType", "semver", "instructionSet"];
/** Plug-ins ask for these lists before they compile. */
const EMPTY_LISTS = [
  "/api/libraries",
  "/api/libraries/:language",
  "/api/tools/:language",
  "/api/formats",
  "/source/builtin/list",
];

export const EXPLORER: Protocol = {
  name: "explorer",
  sendError: (reply, { message }) => reply.send({ error: true, message }),
  routes,
};

function routes(scope: App, dependencies: Dependencies): void {
  const catalog = new Catalog(dependencies);

  function serve(
    method: "GET" | "POST",
    url: string,
    handler: RouteHandlerMethod,
    options: RouteShorthandOptions = {},
  ): void {
    scope.route({ ...options, method, url, handler });
    scope.route({
      method: METHODS.filter((each) => each !== method),
      url,
      handler() {
        throw new HttpError(405, `this route takes ${method}`, { allow: method });
      },
    });
  }

  serve("GET", "/api/languages", (request, reply) =>
    listOf(catalog.languages(), LANGUAGE_FIELDS, request, reply),
  );
  serve("GET", "/api/compilers/:language?", (request, reply) => {
    const { language } = request.params as { language?: string };
    const compilers = catalog.compilers().filter(({ lang }) => !language || lang === language);
    return listOf(compilers, COMPILER_FIELDS, request, reply);
  });
  for (const url of EMPTY_LISTS) serve("GET", url, () => []);
  serve("GET", "/api/version", () => `Kiln ${buildInfo().version}`);

  const schema = { querystring: Query, body: { content: { [JSON_TYPE]: { schema: Body } } } };
  serve(
    "POST",
    "/api/compiler/:id/compile",
    async (request, reply) => {
      const { id } = request.params as { id: string };
      const compiler = catalog.find(id);
      if (!compiler)
        throw new HttpError(404, `there is no compiler ${quote(id)}; see /api/compilers`);
      const asked = read(request);
      const main = mainFileOf(compiler, asked);
      const compilation = await compile({ dependencies, reply, compiler, asked, main });
      if (!prefersJson(request, reply)) return asText(compilation, catalog.nameOf(compiler));
      if (asked.onlyRuns) return compilation.execResult;
      reply.type(`${JSON_TYPE}; charset=utf-8`);
      return asJson(compilation);
    },
    { schema },
  );
}

function read(request: FastifyRequest): ReturnType<typeof fromJson> {
  if (request.isMultipart())
    throw new HttpError(415, "send JSON, or the source itself as the body");
  const { body = Buffer.alloc(0), query } = request;
  return Buffer.isBuffer(body) ? fromText(body, query as Query) : fromJson(body as Body);
}

function prefersJson(request: FastifyRequest, reply: FastifyReply): boolean {
  const varying = reply.getHeader("vary");
  reply.header("vary", varying ? `${String(varying)}, accept` : "accept");
  return (
    request.headers.accept === JSON_TYPE ||
    new Negotiator(request).mediaType(["text/plain", JSON_TYPE]) === JSON_TYPE
  );
}

function listOf(
  entries: readonly Entry[],
  usual: readonly string[],
  request: FastifyRequest,
  reply: FastifyReply,
): unknown {
  if (!prefersJson(request, reply)) {
    const rows = [{ id: "Id", name: "Name" }, ...entries] as { id: string; name: string }[];
    const width = Math.max(...rows.map(({ id }) => id.length));
    return rows.map(({ id, name }) => `${id.padEnd(width)} | ${name}\n`).join("");
  }
  const { fields } = request.query as { fields?: string | string[] };
  if (fields === "all") return entries;
  const names = fields ? String(fields).split(",") : usual;
  return entries.map((entry) =>
    Object.fromEntries(Object.entries(entry).filter(([name]) => names.includes(name))),
  );
}
