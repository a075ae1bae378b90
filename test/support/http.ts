import { expect, onTestFinished } from "vitest";
import { ENDLESS_CPP, ENDLESS_FLAGS } from "./building.ts";
import type { Server } from "./kiln.ts";
import { descendantsOf, statusOf } from "./processes.ts";

let counter = 0;

/** A request that no cache has seen. */
export function freshMc(extra = {}) {
  return { language: "mc", source: `def main() printdln(${++counter})`, ...extra };
}

export function endless() {
  return { language: "cpp", source: `${ENDLESS_CPP} // ${++counter}`, flags: ENDLESS_FLAGS };
}

/** For a poll that must end before the limit on CPU time would end `endless`. */
export const BEFORE_THE_LIMIT = { timeout: 20_000 };

/** Takes clang a second or so. */
export function slow() {
  return {
    language: "cpp",
    source: `#include <regex>\nstd::regex r("${++counter}");`,
    emit: "object",
  };
}

export function client(server: Pick<Server, "url">, key?: string) {
  const send = (
    path: string,
    init: Omit<RequestInit, "headers"> & { headers?: Record<string, string> } = {},
  ) =>
    fetch(server.url + path, {
      ...init,
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...init.headers },
    });
  const json = async (response: Promise<Response>) => {
    const { status, headers } = await response;
    return { status, headers, body: (await (await response).json()) as any };
  };
  const post = (path: string, body: object, headers = {}, signal?: AbortSignal) =>
    json(
      send(path, {
        method: "POST",
        body: JSON.stringify(body),
        headers: { "content-type": "application/json", ...headers },
        signal,
      }),
    );
  const compile = post.bind(null, "/v1/compile");
  const job = (id: string) => json(send(`/v1/jobs/${id}`));
  return {
    send,
    json,
    post,
    compile,
    job,
    submit: async (body: object): Promise<string> =>
      (await compile(body, { prefer: "respond-async" })).body.id,
    cancel: (id: string) => json(send(`/v1/jobs/${id}`, { method: "DELETE" })),
    reaches: (id: string, state: string) =>
      expect.poll(async () => (await job(id)).body.state).toBe(state),
  };
}

/** Fills every slot, so that jobs stay queued until the test calls what this gives. */
export async function occupy(server: Pick<Server, "url">): Promise<() => Promise<unknown>> {
  const { json, send, post, reaches, cancel } = client(server);
  const [{ available: length }] = (await json(send("/workers"))).body;
  const sleeper = { language: "bash", source: "sleep 100", limits: { wallMs: 100_000 } };
  const start = async () => (await post("/v1/run", sleeper, { prefer: "respond-async" })).body.id;
  const ids: string[] = await Promise.all(Array.from({ length }, start));
  const release = () => Promise.all(ids.map(cancel));
  onTestFinished(() => release().then(() => {}));
  for (const id of ids) await reaches(id, "running");
  return release;
}

/** The value of each series, without the label that names its worker. */
export async function metricsOf(server: Pick<Server, "url">): Promise<Record<string, number>> {
  const text = await (await client(server).send("/metrics")).text();
  const lines = text.replace(/,?worker="[^"]*"/g, "").matchAll(/^(kiln_\S+) (\S+)$/gm);
  return Object.fromEntries(Array.from(lines, ([, series, value]) => [series, Number(value)]));
}

/** How many requests to compile have got past the cache. */
export async function missesOf(server: Pick<Server, "url">): Promise<number> {
  return (await metricsOf(server))['kiln_cache_lookups_total{result="miss"}'];
}

export function busyCompilers(server: Server) {
  const all = descendantsOf(server.process.pid as number);
  return all.filter(
    ({ pid, command }) => /^\S+clang /.test(command) && statusOf(pid).State?.startsWith("R"),
  );
}

export function childNamed(server: Server, pattern: RegExp): number {
  return descendantsOf(server.process.pid as number).find(({ command }) => pattern.test(command))
    ?.pid as number;
}
