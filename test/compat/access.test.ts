// Keys, anonymous use and pages of other origins, on each of the other services' protocols.

import { afterAll, expect, test } from "vitest";
import { bash, judge0 } from "../support/judge0.ts";
import { environment, KILN, run, startServer } from "../support/kiln.ts";

const ORIGIN = "https://course.test";
const server = await startServer({
  KILN_ANONYMOUS: "judge0, piston, explorer",
  KILN_ANONYMOUS_RATE: "5",
  KILN_CORS_ORIGINS: ORIGIN,
  KILN_TRUSTED_PROXIES: "127.0.0.1",
});
afterAll(() => server.remove());
const { get, post, send, finished } = judge0(server);

let addresses = 0;
const stranger = () => ({ "x-forwarded-for": `192.0.2.${++addresses}` });
async function keyHolder(...args: string[]) {
  const env = environment({ KILN_DATA_DIR: server.dataDir });
  const { stdout } = await run(KILN, ["keys", "add", ...args], { env });
  return { authorization: `Bearer ${stdout.trim()}` };
}

const BODIES = {
  "/submissions": bash("true"),
  "/api/v2/execute": { language: "bash", version: "*", files: [{ content: "true" }] },
  "/api/compiler/mc/compile": { source: "def main() 1", options: {} },
};

test.for([
  ["an address", async () => stranger()],
  ["a key", () => keyHolder("slow", "--rate", "5")],
] as const)("each submission of a batch counts against the rate of %s", async ([, identify]) => {
  const headers = await identify();
  const batch = (length: number) =>
    post("/submissions/batch", { submissions: Array(length).fill(bash("true")) }, headers);
  const refused = await batch(20);
  expect([refused.status, refused.body, Number(refused.headers.get("retry-after")) > 0]).toEqual([
    429,
    { error: "you may submit 5 times a minute, and this request counts as 20" },
    true,
  ]);
  // The refused request has used one of the five.
  const taken = await batch(4);
  expect([taken.status, (await batch(1)).status]).toEqual([201, 429]);
  expect((await get(`/submissions/${taken.body[3].token}`, headers)).status).toBe(200);
});

test("an address has one rate for all protocols, and each refuses in its own form", async () => {
  const headers = stranger();
  const each = () =>
    Promise.all(
      Object.entries(BODIES).map(async ([path, body]) => {
        const init = { method: "POST", body: JSON.stringify(body) };
        const types = { "content-type": "application/json", accept: "application/json" };
        const response = await send(path, { ...init, headers: { ...types, ...headers } });
        return response.ok ? response.status : response.json();
      }),
    );
  expect(await each()).toEqual([201, 200, 200]);
  await each();
  const message = "you may submit 5 times a minute";
  expect(await each()).toEqual([{ error: message }, { message }, { error: true, message }]);
});

test("only its token shows a submission to others, and only an admin lists or deletes it", async () => {
  const [owner, other] = await Promise.all([keyHolder("one"), keyHolder("two")]);
  const submissions = ["a", "b"].map((stdin) => bash("cat", { stdin }));
  const { body, headers } = await post("/submissions/batch", { submissions }, owner);
  const [{ token }] = body;
  expect(await finished([token])).toMatchObject([{ stdout: "a" }]);
  const job = `/v1/jobs/${headers.get("x-request-id")}`;
  const statuses = (given: Record<string, string>) =>
    Promise.all(
      [
        send(job, { headers: given }),
        send("/submissions", { headers: given }),
        send("/authorize", { method: "POST", headers: given }),
        send(`/submissions/${token}`, { method: "DELETE", headers: given }),
      ].map(async (response) => (await response).status),
    );
  expect(await statuses(stranger())).toEqual([401, 403, 403, 403]);
  expect(await statuses(other)).toEqual([404, 403, 403, 403]);
  expect(await statuses(owner)).toEqual([200, 403, 403, 403]);
});

test.for(Object.keys(BODIES))("a listed origin may post to %s, and no other", async (path) => {
  const asked = "content-type,x-auth-token,authorization";
  const ask = (origin: string, method: string) =>
    send(path, {
      method,
      headers: {
        origin,
        "access-control-request-method": "POST",
        "access-control-request-headers": asked,
        ...stranger(),
      },
    });
  const before = await ask(ORIGIN, "OPTIONS");
  expect([before.status, before.headers.get("access-control-allow-headers")]).toEqual([204, asked]);
  const answers = [before, await ask(ORIGIN, "POST"), await ask("https://other.test", "OPTIONS")];
  expect(answers.map(({ headers }) => headers.get("access-control-allow-origin"))).toEqual([
    ORIGIN,
    ORIGIN,
    null,
  ]);
});
