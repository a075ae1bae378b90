// `kiln run`, `grade` and `verify`, with no server.

import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { findCgroupHome } from "../../src/sandbox/cgroup-home.ts";
import { c, writeTree } from "../support/judging.ts";
import { type Env, environment, KILN, ROOT, run, temporaryFolder } from "../support/kiln.ts";
import { descendantsOf, isAlive } from "../support/processes.ts";

const KILN_DATA_DIR = join(temporaryFolder(), "data");
const SUM = join(ROOT, "examples/problems/sum");
const kiln = (args: string[], { cwd = ROOT, input = "", env = {} as Env } = {}) =>
  run(KILN, args, { cwd, input, env: environment({ KILN_DATA_DIR, ...env }) });
const RIGHT = readFileSync(join(SUM, "submissions/accepted/sum.c"));

test("run passes the streams and the arguments on, and its status tells the verdict", async () => {
  const cwd = writeTree(c("putchar(getchar()); fputs(argv[1], stderr); return argc - 2;"));
  expect(await kiln(["run", "main.c", "--", "--x"], { cwd, input: "a" })).toMatchObject({
    status: 0,
    stdout: "a",
    stderr: "--x",
  });
  expect(await kiln(["run", "main.c", "--", "", "b"], { cwd })).toMatchObject({
    status: 1,
    stderr: "kiln: runtime error: it exited with the status 1\n",
  });
  expect(JSON.parse((await kiln(["run", "--json", "examples/fib.mc"])).stdout)).toMatchObject({
    verdict: "accepted",
  });
  expect(await kiln(["run", "main.c", "--cpu-ms", "0"], { cwd })).toMatchObject({ status: 2 });
});

test.each(readdirSync(join(ROOT, "examples/problems")))("the example %s verifies", async (name) => {
  expect(await kiln(["verify", `examples/problems/${name}`])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(" 0 failed"),
  });
});

test("a class is graded whatever its students hand in", async () => {
  const cwd = writeTree({
    "class/.DS_Store": "",
    "class/10.C": RIGHT,
    "class/2.zip": Buffer.from(
      zipSync({
        "work/a.c": RIGHT,
        "work/notes.txt": RIGHT,
        "__MACOSX/work/._a.c": RIGHT.subarray(9),
      }),
    ),
    "class/-3.c": RIGHT,
    "class/folder/upload.zip": Buffer.from(zipSync({ "a.c": RIGHT })),
    "class/essay.pdf": "%PDF",
    "class/damaged.zip": "PK",
    "class/twice.c": RIGHT,
    "class/twice.mc": "def main() 0",
    "class/peeker/README": "",
  });
  symlinkSync(join(SUM, "submissions/accepted/sum.c"), join(cwd, "class/peeker/a.c"));
  symlinkSync("10.C", join(cwd, "class/link.c"));
  const { status, stdout, stderr } = await kiln(
    ["grade", SUM, "--class", "class", "-r", "csv=grades.csv", "-r", "html=all.html"],
    { cwd },
  );
  expect([status, stderr, stdout]).toEqual([
    0,
    expect.stringContaining("10/10"),
    expect.stringContaining("10 submissions: 5 accepted"),
  ]);
  expect(readFileSync(join(cwd, "grades.csv"), "utf8").match(/^[^,]+,\w+,\d/gm)).toEqual([
    "'-3,accepted,7",
    "2,accepted,7",
    "10,accepted,7",
    "damaged,compile_error,0",
    "essay,compile_error,0",
    "folder,accepted,7",
    "link,compile_error,0",
    "peeker,compile_error,0",
    "twice.c,accepted,7",
    "twice.mc,wrong_answer,0",
  ]);
  expect(existsSync(join(cwd, "all.html"))).toBe(true);
});

test.each([
  [["grade", SUM], "name either"],
  [["grade", "absent", "examples/fib.mc"], "cannot read the problem absent"],
  [["grade", "docs", "examples/fib.mc"], "there are no tests"],
  [["grade", SUM, "absent.c"], "cannot read absent.c"],
  [["grade", SUM, "examples/fib.mc", "-o", "examples/fib.mc"], "would overwrite"],
  [["grade", SUM, "examples/fib.mc", "-o", "absent/report"], "cannot write"],
  [["grade", SUM, "--class", "examples/class", "-r", "gradescope"], "of one submission"],
])("kiln %j is wrong usage", async (args, message) => {
  expect(await kiln(args)).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("the GitHub example annotates and sums up, and keeps hidden tests hidden", async () => {
  const { steps } = parse(readFileSync(join(ROOT, "examples/ci/github-actions.yml"), "utf8")).jobs
    .grade;
  const cwd = writeTree({ "src/a.c": readFileSync(join(ROOT, "examples/class/student-2.c")) });
  cpSync(SUM, join(cwd, "problem"), { recursive: true });
  symlinkSync(ROOT, join(cwd, ".kiln"));
  const GITHUB_STEP_SUMMARY = join(cwd, "summary.md");
  const { status, stdout } = await run("sh", ["-c", steps.at(-1).run.replace(/^sudo .*/, "")], {
    cwd,
    env: environment({ KILN_DATA_DIR, GITHUB_STEP_SUMMARY }),
  });
  expect([status, stdout]).toEqual([
    1,
    expect.stringContaining("::error title=secret/4-wide%3A wrong answer::hint: "),
  ]);
  expect(stdout + readFileSync(GITHUB_STEP_SUMMARY, "utf8")).toMatch(
    /^(?![^]*2002999999999)[^]*wrong answer, 6\/7/,
  );
});

test("Ctrl-C leaves no process, cgroup or file", async () => {
  const cwd = writeTree(c("sleep(99);"));
  const child = spawn(KILN, ["run", "main.c", "--wall-ms", "99000"], {
    cwd,
    stdio: "ignore",
    env: environment({ KILN_DATA_DIR }),
  });
  const below = () => descendantsOf(child.pid as number);
  await expect
    .poll(() => below().some(({ command }) => command.startsWith("/kiln/files/")))
    .toBe(true);
  const started = below();
  const home = await findCgroupHome().catch(() => undefined);
  const folders = () =>
    ["/tmp", process.env.TMPDIR, home?.memory]
      .flatMap((each) => (each ? readdirSync(each) : []))
      .filter((name) => name.includes(`-${child.pid}-`));
  expect(folders()).not.toEqual([]);
  child.kill("SIGINT");
  expect([
    (await once(child, "exit"))[0],
    started.filter(({ pid }) => isAlive(pid)),
    folders(),
  ]).toEqual([130, [], []]);
});

test("no run outlives a Kiln that is killed, also with a runtime in a closed home", async () => {
  const cwd = writeTree({ "a.nap": "", "home/nap": readFileSync("/usr/bin/sleep") });
  chmodSync(join(cwd, "home/nap"), 0o755);
  writeTree(
    {
      "languages.yaml": `nap: {extensions: nap, find: "echo 1; echo ${cwd}/home/nap", run: exec $TOOL 99}`,
    },
    cwd,
  );
  const env = environment({ KILN_DATA_DIR, KILN_LANGUAGES: "languages.yaml" });
  const child = spawn(KILN, ["run", "a.nap", "--wall-ms", "99000"], { cwd, stdio: "ignore", env });
  const below = () => descendantsOf(child.pid as number);
  await expect.poll(() => below().some(({ command }) => command.endsWith("/nap 99 "))).toBe(true);
  const started = below();
  child.kill("SIGKILL");
  await expect.poll(() => started.filter(({ pid }) => isAlive(pid))).toEqual([]);
});

test("an ordinary user gets the same verdicts", async ({ skip }) => {
  skip(process.getuid?.() !== 0, "every other test has run as an ordinary user");
  const user = { uid: 65534, gid: 65534 };
  const canRead = await run(process.execPath, [KILN, "--version"], { ...user, cwd: "/" }).catch(
    () => undefined,
  );
  skip(canRead?.status !== 0, "only root can read this checkout or this Node");
  const programs = {
    accepted:
      'if (open("/dev/stdin", O_WRONLY) >= 0 || !chmod("/kiln/time", 0755) || open("/kiln/time", O_RDONLY) >= 0) abort();',
    memory_limit: "for (int i = 0; i < 99999; i++) *(volatile char *)malloc(4000) = 1;",
    output_limit: 'for (;;) puts("x");',
    runtime_error: "abort();",
    time_limit: "for (volatile int i;;) i++;",
  };
  const sources = Object.entries(programs).map(([name, body]) => [
    `class/${name}.c`,
    c(body)["main.c"],
  ]);
  const cwd = writeTree({
    ...Object.fromEntries(sources),
    "p/1.in": "",
    "p/1.ans": "",
    "p/kiln.yaml": "limits: {cpuMs: 500, memoryMiB: 16, outputKiB: 64}",
  });
  chmodSync(cwd, 0o755);
  chownSync(cwd, user.uid, user.gid);
  const env = environment({ KILN_DATA_DIR: join(cwd, "data"), TMPDIR: "/tmp" });
  const { stdout } = await run(
    process.execPath,
    [KILN, "grade", "p", "--class", "class", "-r", "csv"],
    { ...user, cwd, env },
  );
  expect(stdout.match(/^\w+,\w+/gm)?.slice(1)).toEqual(
    Object.keys(programs).map((verdict) => `${verdict},${verdict}`),
  );
});
