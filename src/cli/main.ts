// The command line: chooses a command, and turns its failure into a message and a status.

import { Command, CommanderError } from "commander";
import { buildInfo } from "../toolchain/installation.ts";
import { COMMANDS } from "./commands.ts";
import { EXIT } from "./failure.ts";
import { tell } from "./files.ts";
import { example } from "./help.ts";

const kiln = new Command("kiln")
  .description("Compiles, runs and grades programs, here or as a service.")
  .version(buildInfo().version)
  .addHelpText("after", example("kiln run fib.mc"))
  .configureOutput({ writeErr: tell })
  .exitOverride();

// Defining them all takes time, and only help and a mistyped name need that.
const all = Object.entries(COMMANDS);
const chosen = all.filter(([name]) => name === process.argv[2]);
for (const [, define] of chosen.length > 0 ? chosen : all) define(kiln);

// As in `kiln compile fib.mc | head`: the reader has all that it wants.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE") return;
  tell(`kiln: cannot write the output: ${error.message}\n`);
  process.exitCode = EXIT.usage;
});

kiln.parseAsync().catch(async (error: unknown) => {
  if (error instanceof CommanderError)
    process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.usage;
  else {
    const { status, message } = (await import("./explain.ts")).explain(error);
    tell(`kiln: ${message}\n`);
    process.exitCode = status;
  }
});
