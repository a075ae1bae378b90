import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  BEFORE_THE_LIMIT,
  childNamed,
  client,
  endless,
  freshMc,
  missesOf,
  slow,
} from "../support/http.ts";
import { type Env, environment, KILN, run, startServer, temporaryFolder } from "../support/kiln.ts";
import { descendantsOf, isAlive } from "../support/processes.ts";

async function serve(env: Env = {}, options = {}) {
  const server = await startServer(env, options);
  onTestFinished(() => server.remove());
  return { server, ...client(server) };
}

const stagingOf = (pid: number) =>
  readdirSync("/tmp").filter((name) => new RegExp(`^kiln-sandboxes-\\d+-${pid}-`).test(name));

test("Ctrl-C answers those who wait, and leaves no process or folder", async () => {
  const { server, compile } = await serve({ TMPDIR: "/tmp" }, { detached: true });
  const [pid, worker] = [server.process.pid as number, childNamed(server, / worker/)];
  const waiting = [compile(slow()), compile(slow()), compile(slow())];
  await expect.poll(() => missesOf(server)).toBe(3);
  const everyone = descendantsOf(pid);
  expect(stagingOf(worker)).toHaveLength(1);

  // A terminal signals the whole group, and npm then passes the signal on.
  process.kill(-pid, "SIGINT");
  expect(await server.stop()).toBe(0);
  expect((await Promise.all(waiting)).map(({ status }) => status)).toEqual([200, 200, 200]);
  // The kernel takes a moment over those that it kills.
  await expect.poll(() => everyone.filter((each) => isAlive(each.pid))).toEqual([]);
  expect(stagingOf(worker)).toEqual([]);
});

test.each(["SIGQUIT", "SIGKILL"] as const)(
  "%s leaves no process, even in the middle of a job",
  async (signal) => {
    const { server, submit, reaches } = await serve();
    await reaches(await submit(endless()), "running");
    const everyone = descendantsOf(server.process.pid as number);
    await server.stop(signal);
    await expect
      .poll(() => everyone.filter(({ pid }) => isAlive(pid)), BEFORE_THE_LIMIT)
      .toEqual([]);
  },
);

test("jobs accepted without a worker survive a restart, in a data folder of any length", async () => {
  const KILN_DATA_DIR = join(temporaryFolder(), "データ folder".repeat(12));
  const first = await serve({ KILN_DATA_DIR, KILN_WORKERS: "0", KILN_WAIT_SECONDS: "1" });
  expect((await first.send("/readyz")).status).toBe(503);
  const large = await first.submit({ language: "mc", source: `def f() 1 ${"#".repeat(100_000)}` });
  const { status, headers } = await first.compile(freshMc());
  expect([status, headers.get("retry-after")]).toEqual([503, "2"]);
  expect(await first.server.stop()).toBe(0);

  const second = await serve({ KILN_DATA_DIR });
  await second.reaches(large, "done");
  await second.reaches(headers.get("location")?.split("/").at(-1) ?? "", "done");
  await expect.poll(() => readdirSync(join(KILN_DATA_DIR, "spool"))).not.toContain(large);
});

test("a worker started by hand joins a server that uses an outside Redis", async () => {
  const folder = temporaryFolder();
  const KILN_REDIS_URL = join(folder, "redis.sock");
  const redis = spawn(
    "redis-server",
    ["--port", "0", "--unixsocket", KILN_REDIS_URL, "--save", ""],
    { cwd: folder },
  );
  onTestFinished(() => void redis.kill());
  const { server, compile } = await serve({ KILN_REDIS_URL, KILN_WORKERS: "0" });
  expect(descendantsOf(server.process.pid as number)).toEqual([]);
  const worker = spawn(KILN, ["worker"], {
    env: environment({ KILN_REDIS_URL, KILN_DATA_DIR: server.dataDir }),
    stdio: "ignore",
  });
  onTestFinished(() => void worker.kill("SIGQUIT"));
  expect((await compile(freshMc({ emit: "object" }))).status).toBe(200);
  worker.kill("SIGTERM");
  expect(await once(worker, "exit")).toEqual([0, null]);
});

test("a killed worker is replaced, and its job runs again", async () => {
  const { server, submit, reaches, job } = await serve();
  const id = await submit(slow());
  await reaches(id, "running");
  process.kill(childNamed(server, / worker/), "SIGKILL");
  await reaches(id, "done");
  expect((await job(id)).body.result.artifact.name).toBe("main.o");
});

test("a killed Redis gives 503, and then service resumes, also for a client that was waiting", async () => {
  const { server, compile } = await serve();
  const waiting = compile(slow());
  await expect.poll(() => missesOf(server)).toBe(1);
  await compile(freshMc());
  // Redis cannot start again while a folder stands in the place of its socket.
  const socket = join(server.dataDir, "redis/redis.sock");
  rmSync(socket);
  mkdirSync(socket);
  process.kill(childNamed(server, /^redis-server/), "SIGKILL");
  expect((await compile(freshMc())).status).toBe(503);
  rmSync(socket, { recursive: true });
  await expect.poll(async () => (await compile(freshMc())).status).toBe(200);
  expect((await waiting).status).toBe(200);
});

describe("serve refuses to start, and names the fix", () => {
  const start = (env: Env) =>
    run(process.execPath, [KILN, "serve"], {
      env: environment({ KILN_PORT: "0", KILN_DATA_DIR: temporaryFolder(), ...env }),
    });

  test("when its port or its data folder is taken", async () => {
    const { server, compile } = await serve();
    expect(await start({ KILN_PORT: new URL(server.url).port })).toMatchObject({
      status: 3,
      stderr: expect.stringContaining("KILN_PORT"),
    });
    expect(await start({ KILN_DATA_DIR: server.dataDir })).toMatchObject({
      status: 3,
      stderr: expect.stringContaining("another Kiln"),
    });
    expect((await compile(freshMc())).status).toBe(200);
  });

  test("without a sandbox", async () => {
    const PATH = temporaryFolder();
    for (const tool of ["setpriv", "flock", "redis-server"]) {
      symlinkSync((await run("sh", ["-c", `command -v ${tool}`])).stdout.trim(), join(PATH, tool));
    }
    expect(await start({ PATH })).toMatchObject({
      status: 3,
      stderr: expect.stringContaining("apt-get install bubblewrap"),
    });
  });

  test("with a bad setting", async () => {
    expect(await start({ KILN_PORT: "eighty" })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("KILN_PORT"),
    });
  });
});

test("an ordinary user can serve too", async ({ skip }) => {
  skip(process.getuid?.() !== 0, "every other test has run as an ordinary user");
  const user = { uid: 65534, gid: 65534, cwd: "/" };
  const canRead = await run(process.execPath, [KILN, "--version"], user).catch(() => undefined);
  skip(canRead?.status !== 0, "only root can read this checkout or this Node");
  const KILN_DATA_DIR = join(process.env.KILN_TEST_FOLDER ?? "", "ordinary");
  mkdirSync(KILN_DATA_DIR);
  chownSync(KILN_DATA_DIR, user.uid, user.gid);
  const { compile } = await serve({ KILN_DATA_DIR, TMPDIR: "/tmp" }, user);
  for (const program of [freshMc({ emit: "executable" }), slow()])
    expect((await compile(program)).status).toBe(200);

  // A key that root wrote would be unreadable to this server, and so would not close it.
  const asRoot = await run(KILN, ["keys", "add", "ci"], { env: environment({ KILN_DATA_DIR }) });
  expect(asRoot).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("run Kiln as that user"),
  });
});
