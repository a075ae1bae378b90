// Creating, reading, listing and deleting submissions.

import type { FastifyRequest } from "fastify";
import type { App, Dependencies } from "../../dependencies.ts";
import { HttpError } from "../../errors.ts";
import { Faults, readAttributes } from "./attributes.ts";
import {
  DEFAULT_FIELDS,
  endingFor,
  type Form,
  fieldsIn,
  NOT_UTF8,
  needsTexts,
  present,
} from "./fields.ts";
import { parameter, requireAdmin } from "./requests.ts";
import { statusCalled } from "./statuses.ts";
import { CALLBACK_KIND, type Created, type Found, type Submissions } from "./submissions.ts";

export const MAX_BATCH = 20;
const PER_PAGE = { usual: 20, most: 100 };
/** A token is a secret of its own. */
const BY_TOKEN = { config: { needsNoKey: true } };

interface WithToken {
  Params: { token: string };
}

function isOn(request: FastifyRequest, name: string): boolean {
  return parameter(request, name) === "true";
}

function formOf(request: FastifyRequest): Form {
  return {
    fields: fieldsIn(parameter(request, "fields")),
    isBase64: isOn(request, "base64_encoded"),
  };
}

function shown(found: Found, form: Form): object {
  const json = present(found, form);
  if (!json) throw new HttpError(400, NOT_UTF8);
  return json;
}

function checkBatch<Item>(items: readonly Item[]): readonly Item[] {
  if (items.length === 0)
    throw new HttpError(400, "there should be at least one submission in a batch");
  if (items.length <= MAX_BATCH) return items;
  throw new HttpError(
    400,
    `number of submissions in a batch should be less than or equal to ${MAX_BATCH}`,
  );
}

function countIn(request: FastifyRequest, name: string, usual: number): number {
  const text = parameter(request, name) || `${usual}`;
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new HttpError(400, `invalid ${name}: ${text}`);
  return Number(text);
}

export function submissionRoutes(
  app: App,
  dependencies: Dependencies,
  submissions: Submissions,
): void {
  const start = (
    request: FastifyRequest,
    bodies: readonly unknown[],
  ): Promise<(Created | Faults)[]> =>
    submissions.start(
      request,
      bodies.map((body) => readAttributes(dependencies, body, isOn(request, "base64_encoded"))),
    );
  const findOne = async (token: string, form: Form): Promise<Found> => {
    const [found] = await submissions.find([token], needsTexts(form));
    if (!found) throw new HttpError(404, "Not Found");
    return found;
  };

  dependencies.service.callbacks.compose(CALLBACK_KIND, async (token) => {
    const [found] = await submissions.find([token], false);
    return (
      found && {
        method: "PUT",
        json: JSON.stringify(shown(found, { fields: DEFAULT_FIELDS, isBase64: true })),
      }
    );
  });

  app.post("/submissions", async (request, reply) => {
    const form = isOn(request, "wait") ? formOf(request) : undefined;
    const [created] = (await start(request, [request.body])) as [Created | Faults];
    if (created instanceof Faults) return reply.code(422).send(created.byField);
    const { token } = created;
    const [progress] = await Promise.all([
      form && submissions.wait(created, reply),
      submissions.save(created),
    ]);
    if (progress instanceof HttpError)
      return reply.code(progress.status).send({ token, error: progress.message });
    reply.code(201);
    if (!form || !progress) return { token };
    return present({ ...created, progress }, form) ?? { token, error: NOT_UTF8 };
  });

  app.post("/submissions/batch", async (request, reply) => {
    const bodies = (request.body as { submissions?: unknown } | null)?.submissions;
    const batch = checkBatch<unknown>(Array.isArray(bodies) ? bodies : []);
    await app.countAs(request, batch.length);
    const answers = await start(request, batch);
    const created = answers.filter((answer): answer is Created => !(answer instanceof Faults));
    await Promise.all(created.map((each) => submissions.save(each)));
    reply.code(created.length > 0 ? 201 : 422);
    return answers.map((answer) =>
      answer instanceof Faults ? answer.byField : { token: answer.token },
    );
  });

  app.get<WithToken>("/submissions/:token", BY_TOKEN, async (request) => {
    const form = formOf(request);
    return shown(await findOne(request.params.token, form), form);
  });

  app.get("/submissions/batch", BY_TOKEN, async (request) => {
    const list = String(request.headers.tokens ?? parameter(request, "tokens") ?? "");
    const tokens = checkBatch(
      list
        .split(",")
        .map((token) => token.trim())
        .filter(Boolean),
    );
    const form = formOf(request);
    const all = await submissions.find(tokens, needsTexts(form));
    return { submissions: all.map((found) => (found ? shown(found, form) : null)) };
  });

  app.get("/submissions", async (request) => {
    await requireAdmin(request, dependencies);
    const page = countIn(request, "page", 1);
    const perPage = Math.min(countIn(request, "per_page", PER_PAGE.usual), PER_PAGE.most);
    const form = formOf(request);
    const { found, total } = await submissions.page(
      (page - 1) * perPage,
      perPage,
      needsTexts(form),
    );
    const pages = Math.ceil(total / perPage);
    return {
      submissions: found.map((each) => shown(each, form)),
      meta: {
        current_page: page,
        next_page: page < pages ? page + 1 : null,
        prev_page: page > 1 ? page - 1 : null,
        total_pages: pages,
        total_count: total,
      },
    };
  });

  app.delete<WithToken>("/submissions/:token", async (request) => {
    await requireAdmin(request, dependencies);
    const form = { ...formOf(request), isBase64: true };
    const found = await findOne(request.params.token, form);
    if (found.progress === "queued" || found.progress === "running") {
      const { id, description } = statusCalled(endingFor(found).status);
      throw new HttpError(
        400,
        `submission cannot be deleted because its status is ${id} (${description})`,
      );
    }
    await submissions.remove(found.token);
    return shown(found, form);
  });
}
