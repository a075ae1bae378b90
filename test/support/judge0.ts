// A plain client of Judge0's protocol.

import { zipSync } from "fflate";
import { expect } from "vitest";
import { client } from "./http.ts";
import type { Server } from "./kiln.ts";

export const ID = {
  c: 75,
  cpp: 76,
  bash: 46,
  text: 43,
  executable: 44,
  project: 89,
  mc: 1001,
  llvm: 1002,
};

export const base64 = (text: string | Buffer) => Buffer.from(text).toString("base64");

export function zipOf(files: Record<string, string>): string {
  const entries = Object.entries(files).map(([name, text]) => [name, Buffer.from(text)]);
  return base64(Buffer.from(zipSync(Object.fromEntries(entries))));
}

export const bash = (source_code: string, extra = {}) => ({
  language_id: ID.bash,
  source_code,
  ...extra,
});

export function judge0(server: Pick<Server, "url">) {
  const api = client(server);
  const get = (path: string, headers = {}) => api.json(api.send(path, { headers }));
  const finished = async (tokens: string[], query = "") => {
    const read = async () =>
      (await get(`/submissions/batch?tokens=${tokens.join()}&fields=*${query}`)).body.submissions;
    await expect
      .poll(async () => (await read()).every((each: any) => each.status_id > 2))
      .toBe(true);
    return read();
  };
  return {
    ...api,
    get,
    finished,
    run: async (body: object, query = "") =>
      (await api.post(`/submissions?wait=true&fields=*${query}`, body)).body,
    has: async (id: number) => (await get(`/languages/${id}`)).status === 200,
  };
}
