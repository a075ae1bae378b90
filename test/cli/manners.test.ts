// What every command owes a shell: help, pipes, colour, and a way out when a tool is missing.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../support/checkout.ts";
import { KILN } from "../support/kiln.ts";

const { shell, cwd } = checkout({ TERM: "xterm" });

test("every command's help has an example of that command", async () => {
  const commands = ["kiln"];
  for (const command of commands) {
    const { status, stdout } = await shell(`${command} --help`);
    expect([status, stdout]).toEqual([0, expect.stringMatching(`Example:\n .*${command}\\b`)]);
    const listed = stdout.split("\nCommands:")[1]?.split("\n\n")[0] ?? "";
    for (const [, name] of listed.matchAll(/^ {2}(?!help)(\w+)/gm))
      commands.push(`${command} ${name}`);
  }
  expect(commands).toEqual(expect.arrayContaining(["kiln doctor", "kiln keys revoke"]));
});

const SUM = "examples/problems/sum";
const GRADE = `kiln grade ${SUM} examples/class/student-1.cpp`;
const WAV = "examples/formats/wav.bgn Wav";
writeFileSync(join(cwd, "bad.mc"), "def f() x");
writeFileSync(join(cwd, "loud.c"), '#include <stdio.h>\nint main() { puts("a"); perror("b"); }');

test.each([
  ["kiln --help", 0],
  ["kiln compile examples/fib.mc", 0],
  ["kiln compile examples/fib.mc --emit c --trace", 0],
  ["kiln compile bad.mc", 1],
  ["kiln compile absent.mc", 2],
  ["kiln compile --absent", 2],
  ["kiln run loud.c", 0],
  [`kiln grade ${SUM} --class examples/class`, 0],
  [`kiln decode ${WAV} test/fixtures/files/stereo.wav`, 0],
])("%s keeps its status %i when nobody reads its output", async (line, status) => {
  const intoClosedPipe = `exec 3> >(:); wait $!; ${line} >&3 2>&3`;
  expect((await shell(intoClosedPipe)).status).toBe(status);
});

test.each([
  ["echo 'def main() printd(7)' | kiln run - -l mc", /^7$/],
  [`kiln grade ${SUM} - -l cpp <examples/class/student-1.cpp`, /^accepted/m],
  ["echo 'format A:\n  b :u8' | kiln compile - -l bgn -e python", /^class A\b/m],
  [
    `f=test/fixtures/files/stereo.wav; kiln decode ${WAV} <$f | kiln encode ${WAV} | cmp - $f && echo same`,
    /^same/,
  ],
])("stdin is an input: %s", async (line, printed) => {
  expect(await shell(line)).toMatchObject({ status: 0, stdout: expect.stringMatching(printed) });
});

test("only a terminal gets colour, and NO_COLOR turns it off", async () => {
  const plain = "env -u NO_COLOR -u FORCE_COLOR -u CI";
  const inTerminal = (line: string) => `script -qec '${line}' /dev/null`;
  const lines = [inTerminal(GRADE), inTerminal(`NO_COLOR=1 ${GRADE}`), GRADE];
  const colours = [];
  for (const line of lines) {
    const { stdout } = await shell(`${plain} ${line}`);
    expect(stdout).toContain("accepted");
    colours.push(stdout.includes("\x1b["));
  }
  expect(colours).toEqual([true, false, false]);
});

test.each([
  ["redis-server", "serve", /Redis is not installed. Run `kiln setup`/],
  ["bwrap", "serve", /apt-get install bubblewrap/],
  ["bwrap", "run examples/fib.mc", /apt-get install bubblewrap/],
  ["LLVM", "serve", /found no LLVM.*\nRun `kiln setup`/],
  ["LLVM", `grade ${SUM} loud.c`, /found no LLVM.*\nRun `kiln setup`/],
])("without %s, kiln %s says how to get it", async (missing, command, advice) => {
  const others = ["setpriv", "flock", "redis-server", "bwrap"].filter((tool) => tool !== missing);
  const llvm = missing === "LLVM" ? "KILN_LLVM_DIR=/nowhere" : "";
  const line = `bin=$(mktemp -dp .); ln -s $(which ${others.join(" ")}) $bin
    ${llvm} PATH=$PWD/$bin KILN_PORT=0 ${process.execPath} ${KILN} ${command}`;
  expect(await shell(line)).toMatchObject({ status: 3, stderr: expect.stringMatching(advice) });
});
