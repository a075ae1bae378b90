// Runs a language's `find` script, unless an earlier process has kept its answer.
//
// Invariant: a kept answer is what the script would say now. So one is kept only if the command that
// the script asks is itself the tool. Behind a shim, such as pyenv's or rustup's, the tool can
// change with no sign that Kiln could see, and an operator's script may look at anything.

import { execFile } from "node:child_process";
import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { SHELL } from "../sandbox/policy.ts";
import type { Cache } from "../store/cache.ts";
import { keyOf } from "../store/hash.ts";
import type { Language } from "./languages.ts";

let answers: Cache | undefined;

/** For this whole process, as what is installed is a fact of the machine. */
export function keepAnswersIn(cache: Cache): void {
  answers = cache;
}

/** The script's lines: the version, the tool, and the paths that it needs. Blank if it fails. */
export async function ask({ find = "", toolName, isOperators }: Language): Promise<string[]> {
  const command = find.split(/[^\w+.-]+/).find((word) => word.startsWith(toolName));
  const program = command === undefined ? undefined : onPath(command);
  const key = program === undefined || isOperators ? undefined : keyFor(find, program);
  const known = key === undefined ? undefined : (answers?.record(key) as string[] | undefined);
  if (known) return known;

  // In the root folder no project's .python-version or rust-toolchain.toml has a say.
  const options = { cwd: "/", timeout: 30_000 };
  const { stdout } = await promisify(execFile)(SHELL, ["-ec", find], options).catch(() => ({
    stdout: "",
  }));
  const lines = stdout.split("\n").map((line) => line.trim());
  const [, tool = ""] = lines;
  if (key && existsSync(tool) && realpathSync(tool) === program) answers?.putRecord(key, lines);
  return lines;
}

function onPath(command: string): string | undefined {
  const path = (process.env.PATH ?? "")
    .split(":")
    .map((folder) => resolve("/", folder, command))
    .find((each) => existsSync(each));
  return path && realpathSync(path);
}

function keyFor(script: string, program: string): string {
  const { ino, size, ctimeMs } = statSync(program);
  const { _, PWD: _here, OLDPWD: _before, SHLVL: _depth, ...environment } = process.env;
  return keyOf("find", script, program, ino, size, ctimeMs, environment);
}
