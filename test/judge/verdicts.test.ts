// Each way that a program can end, measured with cgroups and without.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { availableParallelism } from "node:os";
import { beforeEach, describe, expect, test } from "vitest";
import { burn, c, useJudge } from "../support/judging.ts";
import { descendantsOf } from "../support/processes.ts";

const MIB = 2 ** 20;
const TOUCH = "for (long i = 0; i < n; i += 4096) p[i] = 1;";
/** Takes about 1 KiB of stack for each level. */
const RECURSING =
  "int f(int n) { volatile char a[1000]; a[n % 1000] = 0; return n ? f(n - 1) + a[n % 1000] : 0; }";
/** Where cgroups are the point, as in scripts/test-cgroup-v2.sh, their lack is a failure. */
const REQUIRED_METHOD = process.env.KILN_TEST_ACCOUNTING;
const programs = () =>
  descendantsOf(process.pid).filter(({ command }) => command.startsWith("/kiln/files/"));

describe.each(["cgroups", "polling"])("with %s", (mode) => {
  const { judge, run } = useJudge({ mayUseCgroups: mode === "cgroups" });
  const small = { limits: { memoryMiB: 32 } };

  beforeEach(async ({ skip }) => {
    const { method, reason } = await judge.executor.runner.open();
    if (mode === "cgroups" && REQUIRED_METHOD) assert.equal(method, REQUIRED_METHOD, reason);
    skip(mode === "cgroups" && method === "polling", `no cgroup can be had: ${reason}`);
  });

  test("a clean end is accepted, with its arguments and both streams", async () => {
    const args = ["a b", "it's", "$HOME\n`id`", ""];
    const program = c(
      `for (int i = 1; i < argc; i++) printf("[%s]", argv[i]); fputs("oh", stderr);`,
    );
    expect(await run(program, { args })).toMatchObject({
      verdict: "accepted",
      stdout: args.map((word) => `[${word}]`).join(""),
      stderr: "oh",
      exitCode: 0,
      signal: null,
    });
  });

  test.each([
    ["return 139;", 139, null],
    ["return 137;", 137, null],
    ["return 127;", 127, null],
    ["*(volatile int *)0 = 1;", null, "SIGSEGV"],
    ["abort();", null, "SIGABRT"],
    ["raise(SIGTERM);", null, "SIGTERM"],
    ["raise(SIGINT);", null, "SIGINT"],
    ["raise(SIGPIPE);", null, "SIGPIPE"],
    ["raise(SIGKILL);", null, "SIGKILL"],
  ])("%s is told apart", async (body, exitCode, signal) => {
    expect(await run(c(body))).toMatchObject({ verdict: "runtime_error", exitCode, signal });
  });

  test.each([
    [
      "a heap that grows",
      c(
        `for (int k = 0; k < 400; k++) { long n = 1 << 20; volatile char *p = malloc(n); ${TOUCH} }`,
      ),
    ],
    ["one large allocation", c(`long n = 400L << 20; volatile char *p = malloc(n); ${TOUCH}`)],
    [
      "an allocation larger than the machine",
      c(`long n = 400L << 20; volatile char *p = malloc(1L << 42); ${TOUCH}`),
    ],
    [
      "a reallocation of that size",
      c(
        `long n = 400L << 20; volatile char *p = realloc(malloc(1 << 20), 1L << 42 | argc); ${TOUCH}`,
      ),
    ],
    [
      "the sum of children that are each within the limit",
      c(
        `for (int k = 0; k < 4; k++) if (!fork()) { long n = 16 << 20; volatile char *p = malloc(n); ${TOUCH} return sleep(5); } while (wait(0) > 0);`,
      ),
    ],
    ["a static array", c(`long n = sizeof p; ${TOUCH}`, "volatile char p[400 << 20];")],
    ["a static array larger than the machine", c("p[argc] = 1;", "volatile char p[1L << 40];")],
    [
      "static arrays that cannot be linked",
      c("a[argc] = b[argc]; return n;", "volatile char a[3L << 30], b[3L << 30]; volatile int n;"),
    ],
    ["an array on the stack", c(`volatile char p[400 << 20]; long n = sizeof p; ${TOUCH}`)],
    ["deep recursion", c("return f(400000);", RECURSING)],
    [
      "a vector",
      {
        "a.cpp":
          "#include <vector>\nint main() { std::vector<long> v; while (v.size() < 50000000) v.push_back(1); return v[5]; }",
      },
    ],
    [
      "new",
      {
        "a.cpp":
          "int main(int n, char **) { volatile long *p = new long[n * (1L << 38)]; p[0] = 1; }",
      },
    ],
  ])("%s is memory_limit", async (_, files) => {
    expect(await run(files, { limits: { memoryMiB: 32, cpuMs: 20_000 } })).toMatchObject({
      verdict: "memory_limit",
    });
  });

  test("memory is measured, and what is not touched is not counted", async () => {
    const result = await run(
      c(`long n = 20 << 20; volatile char *p = malloc(900 << 20); ${TOUCH}`),
      small,
    );
    expect(result.verdict).toBe("accepted");
    expect(result.memoryKiB / 1024).toBeGreaterThan(18);
    expect(result.memoryKiB / 1024).toBeLessThan(24);
  });

  test("files count as memory in a cgroup alone", async () => {
    const writing = c(
      'static char b[48 << 10], s[16]; for (int i = 0; i < 1000; i++) { sprintf(s, "%d", i); int fd = creat(s, 0600); if (write(fd, b, sizeof b) < 0) return 1; close(fd); }',
    );
    const { verdict } = await run(writing, small);
    expect(verdict).toBe(mode === "cgroups" ? "memory_limit" : "accepted");
  });

  test("a brief peak counts, whatever the size of the input", async () => {
    const [stdin, limits] = [Buffer.alloc(20 * MIB), { memoryMiB: 8 }];
    const result = await run(c(`long n = 12 << 20; volatile char *p = malloc(n); ${TOUCH}`), {
      stdin,
      limits,
    });
    expect(result.verdict).toBe("memory_limit");
  });

  test("the stack may grow to the memory limit", async () => {
    const deep = c("f(200000);", RECURSING);
    const { verdict, memoryKiB } = await run(deep, { limits: { cpuMs: 20_000 } });
    expect([verdict, memoryKiB > 190_000]).toEqual(["accepted", true]);
  });

  describe("an input of 48 MiB, under a limit of 8", () => {
    const stdin = Buffer.alloc(48 * MIB, 1);
    const count = (from: string) =>
      `long n = 0, got; char b[4096]; int fd = ${from}; while ((got = read(fd, b, sizeof b)) > 0) n += got;`;
    test.each([
      ["streamed", count("0")],
      ["opened as /dev/stdin", count('open("/dev/stdin", O_RDONLY)')],
      ["reopened", count('fileno(freopen(NULL, "rb", stdin))')],
      [
        "mapped",
        "struct stat s; fstat(0, &s); char *p = mmap(0, s.st_size, PROT_READ, MAP_PRIVATE, 0, 0); long n = 0; for (long i = 0; i < s.st_size; i++) n += p[i];",
      ],
      ["never read", `long n = ${stdin.length};`],
    ])("may be %s", async (_, body) => {
      const result = await run(c(`${body} printf("%ld", n);`), {
        stdin,
        limits: { memoryMiB: 8, cpuMs: 20_000 },
      });
      expect(result).toMatchObject({ verdict: "accepted", stdout: `${stdin.length}` });
    });
  });

  test("any bytes pass through, however many", async () => {
    const stdin = Buffer.concat([Buffer.from("\uFEFF日本語 😀\r\n"), randomBytes(24 * MIB)]);
    const copy = c(
      'char b[9999]; long n; int out = open("/dev/stdout", O_WRONLY); while ((n = read(0, b, sizeof b)) > 0) write(out, b, n);',
    );
    const { verdict, bytes } = await run(copy, {
      stdin,
      limits: { memoryMiB: 8, outputKiB: 32_768, cpuMs: 20_000 },
    });
    expect([verdict, bytes.equals(stdin)]).toEqual(["accepted", true]);
  });

  test.each([
    ["spins", "for (volatile int i;;) i++;", /CPU/],
    ["sleeps", "sleep(100);", /asleep/],
    ["is blocked", "int p[2]; pipe(p); read(p[0], p, 1);", /asleep/],
    [
      "sleeps after its children have fought for the cores",
      `int n = 0; while (n < 20 && fork()) n++; ${burn(5)} sleep(3);`,
      /asleep/,
    ],
    ["stops itself", "raise(SIGSTOP);", /asleep/],
    [
      "spins in a child that it never waits for",
      "if (fork()) sleep(100); for (volatile int i;;) i++;",
      /CPU/,
    ],
  ])("a program that %s is time_limit, and its output is kept", async (_, body, reason) => {
    // Only the limit that is meant to end it is near.
    const limits =
      reason.source === "CPU" ? { cpuMs: 200, wallMs: 20_000 } : { cpuMs: 2000, wallMs: 500 };
    const result = await run(c(`puts("so far"); fflush(stdout); ${body}`), {
      limits,
    });
    expect(result).toMatchObject({
      verdict: "time_limit",
      stdout: "so far\n",
      signal: "SIGKILL",
      message: expect.stringMatching(reason),
    });
  });

  test("CPU time is that of the whole tree", async () => {
    const { verdict, cpuMs } = await run(c(`int child = fork(); ${burn(300)} if (child) wait(0);`));
    expect(verdict).toBe("accepted");
    expect(cpuMs).toBeGreaterThan(550);
    expect(cpuMs).toBeLessThan(900);
  });

  test("a machine that is overloaded changes no verdict", async () => {
    const [program, limits] = [
      // Each thread has ended by the time that the limit is reached.
      c(
        "for (long i = 1; i <= 6; i++) { pthread_t t; pthread_create(&t, 0, work, (void *)i); pthread_join(t, 0); }",
        `#include <pthread.h>\nvoid *work(void *i) { ${burn(50).replace("50", "50 * (long)i")} return 0; }`,
      ),
      { cpuMs: 1000, wallMs: 700 },
    ];
    await run(program);
    // Each in a session of its own, as the scheduler may share the cores out by sessions.
    const hog = () =>
      spawn("timeout", ["20", "sh", "-c", "while :; do :; done"], { detached: true });
    const hogs = Array.from({ length: 8 * availableParallelism() }, hog);
    try {
      const results = await Promise.all([
        run(program, { limits }),
        run(program, { limits }),
        run(program, { limits }),
      ]);
      expect(results.map(({ verdict }) => verdict)).toEqual(["accepted", "accepted", "accepted"]);
      expect(Math.max(...results.map(({ wallMs }) => wallMs))).toBeGreaterThan(limits.wallMs);
    } finally {
      for (const each of hogs) each.kill();
    }
  });

  test.each(["stdout", "stderr"] as const)(
    "a flood of %s is output_limit, and its start is kept",
    async (stream) => {
      const result = await run(c(`for (long i = 0;; i++) fprintf(${stream}, "%ld\\n", i);`), {
        limits: { outputKiB: 100, cpuMs: 20_000 },
      });
      expect([result.verdict, result[stream].length, result[stream].slice(0, 6)]).toEqual([
        "output_limit",
        102_400,
        "0\n1\n2\n",
      ]);
    },
  );

  test("output of exactly the limit passes", async () => {
    const printing = (count: number) =>
      run(c(`for (int i = 0; i < ${count}; i++) putchar('x');`), { limits: { outputKiB: 1 } });
    expect([(await printing(1024)).verdict, (await printing(1025)).verdict]).toEqual([
      "accepted",
      "output_limit",
    ]);
  });

  test("the limit on processes holds, and so does it against a program that forks without end", async () => {
    const counting = c(
      'int n = 1, pid; while (n < 40 && (pid = fork()) >= 0) { if (!pid) pause(); n++; } printf("%d", n);',
    );
    expect(await run(counting, { limits: { processes: 8 } })).toMatchObject({
      verdict: "accepted",
      stdout: "8",
    });
    const [bomb, neighbour] = await Promise.all([
      run(c("for (;;) fork();"), { limits: { processes: 8, cpuMs: 300 } }),
      run(c(burn(200))),
    ]);
    expect([bomb.verdict, neighbour.verdict, programs()]).toEqual(["time_limit", "accepted", []]);
  });

  test("children and files do not outlast their run", async () => {
    const leaving = c(
      'puts(access("mark", F_OK) ? "fresh" : "used"); fflush(stdout); creat("mark", 0600); if (!fork()) { setsid(); sleep(100); }',
    );
    for (let round = 0; round < 6; round++) {
      expect([await run(leaving), programs()]).toMatchObject([
        { verdict: "accepted", stdout: "fresh\n" },
        [],
      ]);
    }
  });

  test("the disk is bounded", async () => {
    const filling = (name: string) =>
      c(
        `static char b[1 << 20]; char s[32]; int n = 0; for (; n < 200; n++) { sprintf(s, ${name}); int fd = open(s, O_CREAT | O_WRONLY | O_APPEND, 0600); if (write(fd, b, sizeof b) < 1) break; close(fd); } printf("%d", n);`,
      );
    expect(await run(filling('"one"'))).toMatchObject({ verdict: "output_limit" });
    expect(await run(filling('"%d", n'))).toMatchObject({ verdict: "accepted", stdout: "64" });
  });

  test("cancelling stops the program", async () => {
    const stop = new AbortController();
    const running = run(c("sleep(100);"), { signal: stop.signal, limits: { wallMs: 100_000 } });
    await expect.poll(programs).toHaveLength(1);
    stop.abort();
    await expect(running).rejects.toThrow(/aborted/);
    expect(programs()).toEqual([]);
  });
});

describe("whatever measures", () => {
  const { judge, run } = useJudge();

  test("a narrow miss runs again, and a wide one does not", async () => {
    const { runner } = judge.executor;
    const original = runner.run.bind(runner);
    let runs = 0;
    // The first run of each is slowed, as by a neighbour.
    runner.run = async (spec, signal) => {
      const result = await original(spec, signal);
      return ++runs === 1 && result.exitCode === 0 ? { ...result, cpuMs: 440 } : result;
    };
    try {
      expect([(await run(c(burn(100)), { limits: { cpuMs: 400 } })).verdict, runs]).toEqual([
        "accepted",
        2,
      ]);
      runs = 0;
      expect([(await run(c(burn(5000)), { limits: { cpuMs: 400 } })).verdict, runs]).toEqual([
        "time_limit",
        1,
      ]);
    } finally {
      runner.run = original;
    }
  });

  test("the locale that a program is told of is there", async () => {
    const wide = c('setlocale(LC_ALL, ""); printf("%lc", 0xe9);', "#include <locale.h>");
    expect((await run(wide)).stdout).toBe("é");
  });

  // bubblewrap 0.8 makes no link where there is one already.
  test("a runtime may lie in a folder that holds the loader's links, as Debian's Python does", async () => {
    const { exitCode } = await judge.executor.runner.run({
      view: { id: "libraries", readOnly: ["/usr"], hasProc: true },
      files: [],
      script: "exec true",
      limits: { cpuMs: 2000, wallMs: 20_000, memoryMiB: 32, outputKiB: 1, processes: 1 },
    });
    expect(exitCode).toBe(0);
  });

  test("runs are never cached", async () => {
    const program = c('long n; read(open("/dev/urandom", O_RDONLY), &n, 8); printf("%ld", n);');
    expect((await run(program)).stdout).not.toBe((await run(program)).stdout);
  });

  test("a program sees no host file, no network and no way to its supervisor", async () => {
    const attempts = [
      'open("/etc/passwd", O_RDONLY)',
      `open("${import.meta.filename}", O_RDONLY)`,
      'open("/dev/stdin", O_WRONLY)',
      'open("/kiln/time", O_RDONLY)',
      'creat("/x", 0600)',
      'creat("/kiln/files/x", 0600)',
      'open("/cgroups", O_RDONLY)',
      "socket(AF_INET, SOCK_STREAM, 0)",
      "syscall(SYS_unshare, 0x10000000)",
      "fcntl(0, 1024, F_WRLCK)",
      ...[3, 4, 5, 6, 7, 8, 9, 10, 11, 12].map((fd) => `fcntl(${fd}, F_GETFD)`),
    ];
    const body = `kill(1, SIGKILL); ${attempts.map((each) => `if (${each} >= 0) puts(${JSON.stringify(each)});`).join("")}`;
    const result = await run(c(body, "#include <sys/socket.h>\n#include <sys/syscall.h>"));
    expect(result).toMatchObject({ verdict: "accepted", stdout: "" });
  });

  test("a sandbox that is killed while it waits fails no run", async () => {
    await run(c(""));
    const waiting = () =>
      descendantsOf(process.pid).filter(({ command }) => command.startsWith("/kiln/time"));
    await expect.poll(() => waiting().length).toBeGreaterThan(0);
    for (const { pid } of waiting()) process.kill(pid, "SIGKILL");
    expect(await run(c('puts("ok");'))).toMatchObject({ verdict: "accepted", stdout: "ok\n" });
  });
});
