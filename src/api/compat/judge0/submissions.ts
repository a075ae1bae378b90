// A submission is one run of a batch job, under a token of its own. Those of a request that have the
// same program share the job, and so compile once.

import { randomUUID } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import { LRUCache } from "lru-cache";
import type { AskedTask, Queued } from "../../../jobs/tickets.ts";
import type { BatchResult, BatchRun } from "../../../judge/batch.ts";
import type { Dependencies } from "../../dependencies.ts";
import { HttpError } from "../../errors.ts";
import { enqueue, resultOf } from "../../submitting.ts";
import { type Attributes, Faults, type Settings, type Texts } from "./attributes.ts";
import { blaming, programKeyOf, programOf, runOf } from "./translate.ts";

export const CALLBACK_KIND = "judge0";
/** The texts may be large, and most polls do not ask for them. */
const SHELVES = { submissions: "judge0", texts: "judge0-texts" };

export interface Submission {
  readonly token: string;
  readonly ticket: AskedTask & Queued;
  /** Its place among the job's runs. */
  readonly index: number;
  readonly createdAt: string;
  readonly language: { readonly id: number; readonly name: string };
  readonly settings: Settings;
}

export type Progress = BatchResult | "queued" | "running" | "failed" | "cancelled";

export interface Found extends Submission {
  readonly progress: Progress;
  readonly texts?: Texts | undefined;
}

interface Member extends Attributes {
  readonly place: number;
  readonly run: BatchRun;
}

export type Created = Submission & Pick<Attributes, "texts">;

const TOKEN = /^[\da-f-]{36}$/;

export class Submissions {
  readonly #dependencies: Dependencies;
  /** By job. Each of a batch's tokens would otherwise read and parse the whole batch's result. */
  readonly #results = new LRUCache<string, BatchResult>({
    maxSize: 256 * 2 ** 20,
    ttl: 10_000,
    ttlAutopurge: true,
  });

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  /** Queues the jobs. The tokens mean nothing until they are saved. */
  async start(
    request: FastifyRequest,
    all: readonly (Attributes | Faults)[],
  ): Promise<(Created | Faults)[]> {
    const { service, languages } = this.#dependencies;
    const createdAt = new Date().toISOString();
    const answers: (Created | Faults)[] = [];
    const groups = new Map<string, [Member, ...Member[]]>();
    for (const [place, attributes] of all.entries()) {
      const member =
        attributes instanceof Faults ? attributes : await orFaults(this.#member(attributes, place));
      if (member instanceof Faults) {
        answers[place] = member;
        continue;
      }
      const key = all.length === 1 ? "" : programKeyOf(member);
      const group = groups.get(key);
      if (group) group.push(member);
      else groups.set(key, [member]);
    }

    const tickets: Submission["ticket"][] = [];
    try {
      // One after another, so that only one zip is unpacked at a time.
      for (const members of groups.values()) {
        const [first] = members;
        const program = await orFaults(programOf(first, languages));
        if (program instanceof Faults) {
          for (const { place } of members) answers[place] = program;
          continue;
        }
        const task = { kind: "batch", ...program, runs: members.map(({ run }) => run) } as const;
        const id = tickets.length === 0 ? request.id : randomUUID();
        const ticket = await enqueue(
          this.#dependencies,
          request,
          task,
          [first.language.language],
          id,
        );
        tickets.push(ticket);
        const language = { id: first.language.id, name: first.language.name };
        for (const [index, { place, settings, texts }] of members.entries())
          answers[place] = {
            token: randomUUID(),
            ticket,
            index,
            createdAt,
            language,
            settings,
            texts,
          };
      }
    } catch (error) {
      // The client gets no token, so nobody could ask for these.
      await Promise.allSettled(tickets.map((ticket) => service.queue.cancel(ticket)));
      throw error;
    }
    return answers;
  }

  async save({ texts, ...submission }: Created): Promise<void> {
    const { records, callbacks } = this.#dependencies.service;
    const { token, ticket, settings } = submission;
    await Promise.all([
      records.put(SHELVES.texts, token, texts),
      records.put(SHELVES.submissions, token, submission),
    ]);
    if (settings.callback_url)
      await callbacks.add(ticket, { id: token, kind: CALLBACK_KIND, url: settings.callback_url });
  }

  /** Gives the reason instead, if the wait ends before the job does. */
  async wait({ ticket, settings }: Submission, reply: FastifyReply): Promise<Progress | HttpError> {
    try {
      return JSON.parse(
        (
          await resultOf(this.#dependencies, ticket, reply, Boolean(settings.callback_url))
        ).toString(),
      ) as BatchResult;
    } catch (error) {
      // How a job ended is a status to Judge0's clients, and not an error of the request.
      const progress = await this.#progressOf(ticket);
      if (progress && progress !== "queued" && progress !== "running") return progress;
      if (progress && error instanceof HttpError) return error;
      throw error;
    }
  }

  /** In order, with undefined for what is unknown or has expired. */
  find(tokens: readonly string[], withTexts: boolean): Promise<(Found | undefined)[]> {
    const { records } = this.#dependencies.service;
    const jobs = new Map<string, Promise<Progress | undefined>>();
    return Promise.all(
      tokens.map(async (token) => {
        if (!TOKEN.test(token)) return undefined;
        const [submission, texts] = await Promise.all([
          records.get<Submission>(SHELVES.submissions, token),
          withTexts ? records.get<Texts>(SHELVES.texts, token) : undefined,
        ]);
        if (!submission) return undefined;
        const { ticket } = submission;
        if (!jobs.has(ticket.id)) jobs.set(ticket.id, this.#progressOf(ticket));
        const progress = await jobs.get(ticket.id);
        return progress && { ...submission, texts, progress };
      }),
    );
  }

  /** The newest come first. */
  async page(
    offset: number,
    count: number,
    withTexts: boolean,
  ): Promise<{ found: Found[]; total: number }> {
    const { ids, total } = await this.#dependencies.service.records.page(
      SHELVES.submissions,
      offset,
      count,
    );
    return { found: (await this.find(ids, withTexts)).filter((each) => each !== undefined), total };
  }

  async remove(token: string): Promise<void> {
    const { records } = this.#dependencies.service;
    await Promise.all(Object.values(SHELVES).map((shelf) => records.remove(shelf, token)));
  }

  async #member(attributes: Attributes, place: number): Promise<Member> {
    const url = attributes.settings.callback_url;
    if (url) await blaming("callback_url", () => this.#dependencies.service.callbacks.check(url));
    return { ...attributes, place, run: await runOf(attributes) };
  }

  async #progressOf(ticket: Submission["ticket"]): Promise<Progress | undefined> {
    const known = this.#results.get(ticket.id);
    if (known) return known;
    const { service } = this.#dependencies;
    const status = await service.queue.status(ticket);
    if (status.state !== "done") return status.state === "expired" ? undefined : status.state;
    const json = await service.resultOf(ticket, status.outcome);
    if (!json) return undefined;
    const result = JSON.parse(json.toString()) as BatchResult;
    if (result.runs.length > 1) this.#results.set(ticket.id, result, { size: json.length });
    return result;
  }
}

async function orFaults<T>(work: Promise<T>): Promise<T | Faults> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Faults) return error;
    throw error;
  }
}
