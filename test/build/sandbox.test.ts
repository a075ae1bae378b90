// One test for each promise of the sandbox, under the very policy that clang and the linkers get.

import { once } from "node:events";
import { chmodSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { sandboxFix } from "../../src/sandbox/diagnose.ts";
import { kill } from "../../src/sandbox/process-tree.ts";
import { toolchain, useBuilder } from "../support/building.ts";
import { temporaryFolder } from "../support/kiln.ts";
import { descendantsOf, isAlive, statusOf } from "../support/processes.ts";

function openFolder() {
  const folder = temporaryFolder();
  chmodSync(folder, 0o755);
  return folder;
}

const PROBE = join(openFolder(), "probe");
const SECRET = "no-sandbox-may-see-this";
const hostFile = join(openFolder(), "secret.h");
const { build, artifact } = useBuilder({ startAhead: false });
const withProbe = {
  startAhead: false,
  tools: { ...toolchain, paths: [...toolchain.paths, PROBE] },
};
const { tools } = useBuilder(withProbe).builder;
const hasty = useBuilder({ ...withProbe, cpuSeconds: 2 }).builder.tools;

const MINE = [{ name: "mine", content: Buffer.from("") }];
const attempt = (...words: string[]) => tools.run([PROBE, ...words], MINE);
const probe = async (...words: string[]) => (await attempt(...words)).log.trim();
const probes = () => descendantsOf(process.pid).filter(({ command }) => command.startsWith(PROBE));

beforeAll(async () => {
  const source = readFileSync(join(import.meta.dirname, "../fixtures/probe.c"));
  writeFileSync(PROBE, await artifact({ "probe.c": source }, { emit: "executable" }));
  writeFileSync(hostFile, `#error ${SECRET}`);
  for (const path of [PROBE, hostFile]) chmodSync(path, 0o755);
});

test("there is no network", async () => {
  const accepted = vi.fn();
  const server = createServer(accepted).listen(0, "127.0.0.1");
  await once(server, "listening");
  expect(await probe("connect", `${(server.address() as AddressInfo).port}`)).toBe("EPERM");
  server.close();
  expect(accepted).not.toHaveBeenCalled();
});

test("a tool is not root, has no capabilities, is filtered, has its own namespaces, and can be stopped", async () => {
  const controller = new AbortController();
  const running = tools.run([PROBE, "sleep"], [], { signal: controller.signal });
  await expect.poll(probes).toHaveLength(1);
  const [{ pid }] = probes();
  const none = "0000000000000000";
  expect(statusOf(pid)).toMatchObject({
    CapEff: none,
    CapPrm: none,
    CapBnd: none,
    NoNewPrivs: "1",
    Seccomp: "2",
  });
  expect(statusOf(pid).Uid.split("\t")).not.toContain("0");
  for (const kind of ["net", "pid", "mnt", "ipc", "user", "uts"]) {
    expect(readlinkSync(`/proc/${pid}/ns/${kind}`)).not.toBe(readlinkSync(`/proc/self/ns/${kind}`));
  }
  controller.abort();
  await expect(running).rejects.toThrow(/abort/);
  expect(isAlive(pid)).toBe(false);
});

test.each([
  ["unshare", "EPERM"],
  ["clone", "EPERM"],
  ["clone3", "ENOSYS"],
  ["ptrace", "EPERM"],
  ["io_uring", "ENOSYS"],
  ["memfd", "EPERM"],
])("%s is refused", async (task, errno) => {
  expect(await probe(task)).toBe(errno);
});

test("the environment is clean, and no descriptor of the host is open", async () => {
  vi.stubEnv("KILN_KEY", SECRET);
  const names = (await probe("environment")).split(" ").map((pair) => pair.split("=")[0]);
  expect(names.sort()).toEqual([
    "GLIBC_TUNABLES",
    "LD_LIBRARY_PATH",
    "LLVM_DISABLE_SYMBOLIZATION",
    "PWD",
    "SOURCE_DATE_EPOCH",
  ]);
  expect(await probe("descriptors")).toBe("");
});

test("only the toolchain and the job's own files are there, and only the scratch folder is writable", async () => {
  expect(await probe("list", "/")).toMatch(/^bin dev lib (lib64 )?src tmp usr$/);
  expect(await probe("list", "/src")).toBe("mine");
  expect(await probe("read", hostFile)).toBe("ENOENT");
  for (const path of [
    "/x",
    "/dev/x",
    "/src/x",
    "/src/mine",
    "/usr/include/x",
    `${toolchain.llvm}/x`,
  ]) {
    expect(await probe("write", path), path).toMatch(/EROFS|EACCES/);
  }
  expect(await probe("write", "/tmp/left-behind")).toBe("allowed");
  expect(await probe("read", "/tmp/left-behind")).toBe("ENOENT");
});

describe("limits", () => {
  test("a folder that is too deep to take is past the limit", async () => {
    const folder = `/tmp/output${`/${"d".repeat(200)}`.repeat(22)}`;
    const shell = { identity: "plain", paths: [], tool: "", version: "" };
    const result = await tools.script(shell, `mkdir -p ${folder}`, [], { makesFolder: true });
    expect(result).toMatchObject({ kind: "stopped", cause: "file" });
  });
  test("the scratch folder is capped", async () => expect(await probe("fill")).toBe("500"));
  test("memory is capped", async () =>
    expect([await probe("reserve", "100"), await probe("reserve", "5000")]).toEqual([
      "allowed",
      "ENOMEM",
    ]));

  test("processes are capped, and none outlives its job", async () => {
    const result = await attempt("fork");
    expect(result.kind).toBe("succeeded");
    expect(Number(result.log)).toBeLessThan(16);
    expect(probes()).toEqual([]);
  });

  test.each([
    ["spin", /cpu/],
    ["sleep", /wall/],
    ["shout", /log/],
  ])("a tool that goes on to %s is stopped", async (task, cause) => {
    const result = await hasty.run([PROBE, task], MINE);
    expect(result).toMatchObject({ kind: "stopped", cause: expect.stringMatching(cause) });
    expect(result.log.length).toBeLessThanOrEqual(8 * 2 ** 20);
    const next = await hasty.run([PROBE, "list", "/src"], MINE);
    expect(next.log.trim(), "the next tool hears nothing of it").toBe("mine");
  });
});

test.each(["link", "pipe"])(
  "the host does not read through a %s that a tool left as its output",
  async (task) => {
    expect(await attempt(task, hostFile)).toEqual({
      kind: "succeeded",
      log: "allowed",
      output: undefined,
    });
  },
);

test.each([
  ["a.c", `#include "${hostFile}"`],
  ["a.c", `#include "../../../..${hostFile}"`],
  ["a.c", `__asm__(".incbin \\"${hostFile}\\"");`],
  ["a.ll", `module asm ".incbin \\22${hostFile}\\22"`],
  ["a.c", '#include "/proc/self/environ"'],
  ["a.c", '#include "/dev/zero"'],
])("%s cannot reach the host with %s", async (name, source) => {
  const { value, diagnostics } = await build({ [name]: source }, { emit: "object" });
  expect(value).toBeUndefined();
  expect(diagnostics[0]?.message).toMatch(/not found|could not find/i);
  expect(JSON.stringify(diagnostics)).not.toContain(SECRET);
});

test("a launcher that is killed while it is idle fails no job", async () => {
  await probe("list", "/src");
  const launchers = descendantsOf(process.pid).filter(({ command }) =>
    command.startsWith("/usr/bin/dash -c echo 1000"),
  );
  expect(launchers).not.toEqual([]);
  for (const { pid } of launchers) kill(pid);
  expect(await probe("list", "/src")).toBe("mine");
});

test("a launcher whose filter is cleaned away while it is idle fails no job", async () => {
  await probe("list", "/src");
  const filters = descendantsOf(process.pid).flatMap(
    ({ command }) => /--ro-bind (\S+) \/kiln /.exec(command)?.[1].concat("/filter") ?? [],
  );
  expect(filters).not.toEqual([]);
  for (const path of filters) rmSync(path, { force: true });
  expect(await probe("list", "/src")).toBe("mine");
}, 20_000);

test("a job cannot reach the files of another", async () => {
  await artifact({ "one.c": "int one;", "private.h": SECRET });
  expect((await build({ "two.c": '#include "/src/private.h"' })).diagnostics[0]?.message).toMatch(
    /not found/,
  );
});

test.each([
  [
    "bwrap: setting up uid map: Permission denied",
    { "kernel.apparmor_restrict_unprivileged_userns": "1" },
    /apparmor_parser/,
  ],
  [
    "bwrap: No permissions to create new namespace",
    { "kernel.unprivileged_userns_clone": "0" },
    /unprivileged_userns_clone=1/,
  ],
  [
    "bwrap: Creating new namespace failed",
    { "user.max_user_namespaces": "0" },
    /max_user_namespaces=/,
  ],
  ["bwrap: Creating new namespace failed: Operation not permitted", {}, /In a container/],
  ["bwrap: Unknown option --disable-userns", {}, /0\.8 or later/],
])("%s has a fix", (complaint, settings: Record<string, string>, fix) => {
  expect(sandboxFix(complaint, (name) => settings[name])).toMatch(fix);
});
