#!/usr/bin/env node
// The command line. Each command is loaded when it is chosen, so that none pays for the others.

import { Command, CommanderError, Option } from "commander";
import { EMITS } from "../build/request.ts";
import { ROLES, type Role } from "../store/keys.ts";
import { buildInfo } from "../toolchain/installation.ts";
import { LANGUAGE_IDS } from "../toolchain/languages.ts";
import type { CompileFlags } from "./compile.ts";
import { EXIT } from "./failure.ts";

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const example = (line: string): string => `\nExample:\n  ${line}`;

const kiln = new Command("kiln")
  .description("Compiles MC, LLVM IR, C and C++, here or as a service.")
  .version(buildInfo().version)
  .exitOverride();

kiln
  .command("compile")
  .description("compile files that are linked together")
  .argument("<files...>", "sources and headers; - is standard input")
  .addOption(new Option("-e, --emit <kind>", "what to make").choices(EMITS).default("ir"))
  .option("-o, --output <file>", "where to write it, instead of standard output")
  .addOption(
    new Option("-O, --optimize <level>", "how hard to optimise")
      .choices(["0", "1", "2", "3"])
      .default("0"),
  )
  .option("-t, --target <target>", "x86_64, aarch64, riscv64, wasm32 or a triple")
  .option("-f, --flag <flag>", "a flag for clang; may be repeated", collect)
  .addOption(
    new Option("-l, --language <id>", "for files whose names do not tell").choices(LANGUAGE_IDS),
  )
  .option("--templates <file>", "a JSON object with a template for each kind of node to override")
  .option("--backend <file>", "generate from MC with the back end that this module exports")
  .option("--backend-flag <name=value>", "a flag of that back end; may be repeated", collect)
  .option("--trace", "show which tier of the generator made each piece of output")
  .addOption(new Option("--url <url>", "use this server; KILN_KEY holds its key").env("KILN_URL"))
  .addHelpText("after", example("kiln compile fib.mc main.cpp --emit executable -o fib"))
  .action(async (files: string[], flags: CompileFlags) =>
    (await import("./compile.ts")).compileCommand(files, flags),
  );

kiln
  .command("serve")
  .description("run the API, its workers and a private Redis")
  .addHelpText("after", example("KILN_PORT=9000 kiln serve"))
  .action(async () => (await import("./serve.ts")).serveCommand());

kiln
  .command("worker")
  .description("run one more worker for a server with the same data folder")
  .addHelpText("after", example("KILN_SLOTS=4 kiln worker"))
  .action(async () => (await import("./worker.ts")).workerCommand());

const keys = kiln.command("keys").description("manage the keys that the API asks for");
keys
  .command("add")
  .description("make a key and print its secret, once")
  .argument("<name>", "whose key it is")
  .addOption(new Option("--role <role>", "what it may do").choices(ROLES).default("submitter"))
  .addHelpText("after", example("export KILN_KEY=$(kiln keys add ci)"))
  .action(async (name: string, { role }: { role: Role }) =>
    (await import("./keys.ts")).addKey(name, role),
  );
keys
  .command("list")
  .description("list the keys, without their secrets")
  .addHelpText("after", example("kiln keys list"))
  .action(async () => (await import("./keys.ts")).listKeys());
keys
  .command("revoke")
  .description("revoke a key, at once")
  .argument("<key>", "its name or id")
  .addHelpText("after", example("kiln keys revoke ci"))
  .action(async (key: string) => (await import("./keys.ts")).revokeKey(key));

kiln
  .command("doctor")
  .description("try real compiles in the sandbox, and name the fix for each failure")
  .addHelpText("after", example("kiln doctor"))
  .action(async () => (await import("./doctor.ts")).doctorCommand());

// As in `kiln compile fib.mc | head`: the reader has all that it wants.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  process.stderr.write(`kiln: cannot write the output: ${error.message}\n`);
  process.exitCode = EXIT.usage;
});

try {
  await kiln.parseAsync();
} catch (error) {
  if (error instanceof CommanderError)
    process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.usage;
  else {
    const { status, message } = (await import("./explain.ts")).explain(error);
    process.stderr.write(`kiln: ${message}\n`);
    process.exitCode = status;
  }
}
