// The set-up script's decisions, with stand-ins for the commands that would change this machine.

import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, run, temporaryFolder } from "../support/kiln.ts";

async function setUp({
  present = [] as string[],
  llvm = [] as number[],
  offered = [16, 19, 22],
  uid = 0,
  hasSanitizers = true,
}) {
  const folder = temporaryFolder();
  const [PATH, calls] = [join(folder, "bin"), join(folder, "calls")];
  const stub = (path: string, body = "") => {
    mkdirSync(join(path, ".."), { recursive: true });
    writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  };
  for (const version of llvm)
    for (const tool of ["clang", "llvm-link"]) stub(join(folder, `llvm-${version}/bin`, tool));
  for (const version of hasSanitizers ? llvm : [])
    stub(join(folder, `llvm-${version}/lib/clang/${version}/lib/linux/libclang_rt.asan-x86_64.a`));
  for (const tool of present) stub(join(PATH, tool), `echo ${tool} >>${calls}; "$@"`);
  stub(join(PATH, "id"), `echo ${uid}`);
  stub(join(PATH, "dpkg"), "echo amd64");
  stub(join(PATH, "systemctl"));
  stub(join(PATH, "apt-get"), `echo "$*" >>${calls}`);
  const packages = [
    ...offered.map((version) => `clang-${version}`),
    "wasi-libc",
    "libclang-rt-19-dev",
    "libc6-dev-amd64-cross",
  ].join("\n");
  stub(
    join(PATH, "apt-cache"),
    `all="${packages}"; if [ $1 = pkgnames ]; then echo "$all"; else echo "$all" | grep -qx $2 && echo "Candidate: 1"; fi`,
  );
  for (const tool of ["dirname", "grep", "sed", "sort", "tail", "env"])
    symlinkSync(`/usr/bin/${tool}`, join(PATH, tool));

  const script = join(folder, "bin/setup.sh");
  writeFileSync(
    script,
    readFileSync(join(ROOT, "scripts/setup.sh"), "utf8").replaceAll(
      "/usr/lib/llvm-",
      `${folder}/llvm-`,
    ),
  );
  writeFileSync(calls, "");
  const { status, stderr } = await run("/bin/sh", [script, "--system"], { env: { PATH } });
  const called = readFileSync(calls, "utf8");
  return { status, stderr, called, installed: /recommends (.*)/.exec(called)?.[1] };
}

test("with everything there it does and says nothing", async () => {
  expect(
    await setUp({ present: ["bwrap", "redis-server", "sudo"], llvm: [14, 16], uid: 1000 }),
  ).toMatchObject({ status: 0, stderr: "", called: "" });
  expect(await run("sh", [join(ROOT, "scripts/setup.sh")])).toMatchObject({
    status: 0,
    stderr: "",
  });
});

test("on a bare machine it installs everything, and says what", async () => {
  const { status, stderr, installed } = await setUp({ llvm: [14] });
  expect([status, installed]).toEqual([
    0,
    "bubblewrap redis-server clang-19 llvm-19 libclang-rt-19-dev wasi-libc",
  ]);
  expect(stderr).toContain(installed);
});

test("it installs only what is missing, and uses sudo only if it must", async () => {
  const machine = { present: ["redis-server", "sudo"], llvm: [18] };
  expect(await setUp(machine)).toMatchObject({
    installed: "bubblewrap",
    called: expect.not.stringContaining("sudo"),
  });
  expect(await setUp({ ...machine, uid: 1000 })).toMatchObject({
    installed: "bubblewrap",
    called: expect.stringContaining("sudo"),
  });
  expect(await setUp({ uid: 1000 })).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("as root, run"),
  });
});

test("it adds the sanitizers to an LLVM that lacks them, if it can", async () => {
  const machine = { present: ["bwrap", "redis-server"], llvm: [19], hasSanitizers: false };
  expect(await setUp(machine)).toMatchObject({ status: 0, installed: "libclang-rt-19-dev" });
  expect(await setUp({ ...machine, uid: 1000 })).toMatchObject({ status: 0, called: "" });
  expect(await setUp({ ...machine, llvm: [18] })).toMatchObject({
    status: 0,
    installed: undefined,
  });
});

test("without LLVM 19 it takes the newest, if that is new enough", async () => {
  expect((await setUp({ offered: [9, 17, 18] })).installed).toContain("clang-18 llvm-18");
  expect(await setUp({ offered: [14, 15] })).toMatchObject({
    status: 3,
    installed: undefined,
    stderr: expect.stringContaining("LLVM 16 or later"),
  });
});
