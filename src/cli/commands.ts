// Each command's arguments and help. Its code is loaded when it runs, so that none pays for the others.

import { type Command, Option } from "commander";
import { EMITS } from "../build/request.ts";
import { FORMATS } from "../judge/reports/formats.ts";
import type { CodecFlags } from "./codec.ts";
import type { CompileFlags } from "./compile.ts";
import type { GradeFlags } from "./grade.ts";
import { example } from "./help.ts";
import { defineKeys } from "./keys-command.ts";
import type { RunFlags } from "./run.ts";

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const optimize = (): Option =>
  new Option("-O, --optimize <level>", "how hard to optimise").choices(["0", "1", "2", "3"]);
const flag = (): Option =>
  new Option("-f, --flag <flag>", "a flag for C and C++; may be repeated").argParser(collect);
const language = (): Option =>
  new Option(
    "-l, --language <id>",
    "for files whose names do not tell, or c-gcc or cpp-gcc for GCC",
  );
const lenient = (): Option =>
  new Option("--lenient", "let a .bgn file with deferred constructs compile");
const url = (): Option =>
  new Option("--url <url>", "use this server; KILN_KEY holds its key").env("KILN_URL");

function codec(
  kiln: Command,
  verb: "decode" | "encode",
  description: string,
  input: string,
): Command {
  return kiln
    .command(verb)
    .description(description)
    .argument("<definition>", "a .bgn file")
    .argument("<format>", "a format in it")
    .argument("[file]", `${input}; standard input if absent`)
    .option("-o, --output <file>", "where to write it, instead of standard output")
    .addOption(lenient())
    .addOption(url())
    .action(
      async (definition: string, format: string, file: string | undefined, flags: CodecFlags) =>
        (await import("./codec.ts")).codecCommand(verb, [definition, format, file], flags),
    );
}

export const COMMANDS: Readonly<Record<string, (kiln: Command) => void>> = {
  compile(kiln) {
    kiln
      .command("compile")
      .description("compile files that are linked together")
      .argument("<files...>", "sources and headers; - is standard input")
      .addOption(new Option("-e, --emit <kind>", "what to make").choices(EMITS).default("ir"))
      .option("-o, --output <file>", "where to write it, instead of standard output")
      .addOption(optimize().default("0"))
      .option("-t, --target <target>", "x86_64, aarch64, riscv64, wasm32 or a triple")
      .addOption(flag())
      .addOption(language())
      .option(
        "--entry <format>",
        "make a program that decodes and encodes this format of a .bgn file",
      )
      .addOption(lenient())
      .option(
        "--templates <file>",
        "a JSON object with a template for each kind of node to override",
      )
      .option("--backend <file>", "generate with the back end that this module exports")
      .option("--backend-flag <name=value>", "a flag of the back end; may be repeated", collect)
      .option("--trace", "show which tier of the generator made each piece of output")
      .addOption(url())
      .addHelpText("after", example("kiln compile fib.mc main.cpp --emit executable -o fib"))
      .action(async (files: string[], flags: CompileFlags) =>
        (await import("./compile.ts")).compileCommand(files, flags),
      );
  },

  run(kiln) {
    kiln
      .command("run")
      .description("compile a program and run it in the sandbox, on standard input")
      .usage("[options] <files...> [-- arguments...]")
      .argument("<files...>", "sources, headers and data files")
      .addOption(optimize())
      .addOption(flag())
      .addOption(language())
      .option("--cpu-ms <n>", "the limit on CPU time (2000)")
      .option("--wall-ms <n>", "the limit on wall time (three times that, plus 1000)")
      .option("--memory-mib <n>", "the limit on memory (256)")
      .option("--output-kib <n>", "the limit on output (8192)")
      .option("--processes <n>", "the limit on processes and threads (64)")
      .option("--json", "print the result as JSON, with its measurements")
      .addOption(url())
      .addHelpText("after", example("kiln run sum.c --memory-mib 64 < input.txt"))
      .action(async (words: string[], flags: RunFlags) =>
        (await import("./run.ts")).runCommand(words, flags),
      );
  },

  grade(kiln) {
    kiln
      .command("grade")
      .description("grade a submission, or a whole class")
      .argument("<problem>", "a folder or a zip; with a server, the name of an uploaded problem")
      .argument(
        "[files...]",
        "one submission: its files, or a folder or zip of them; - is standard input",
      )
      .option("--class <folder>", "each file, folder or zip in it is one student")
      .option("-r, --report <format[=file]>", `${FORMATS.join(", ")}; may be repeated`, collect)
      .option("-o, --output <file>", "where to write the report, instead of standard output")
      .addOption(language())
      .option("--stop-on-failure", "skip the tests after the first that fails")
      .option(
        "--reveal",
        "explain hidden tests too; usual without a server, except for gradescope and github",
      )
      .option("--no-reveal", "say of hidden tests only what a student may know")
      .addOption(url())
      .addHelpText(
        "after",
        example("kiln grade examples/problems/sum --class submissions --report csv=grades.csv"),
      )
      .action(async (problem: string, files: string[], flags: GradeFlags) =>
        (await import("./grade.ts")).gradeCommand(problem, files, flags),
      );
  },

  verify(kiln) {
    kiln
      .command("verify")
      .description("check that each of a problem's own solutions gets its folder's verdict")
      .argument("<problem>", "a folder or a zip")
      .addHelpText("after", example("kiln verify examples/problems/sum"))
      .action(async (problem: string) => (await import("./verify.ts")).verifyCommand(problem));
  },

  decode(kiln) {
    codec(kiln, "decode", "turn bytes into JSON", "the bytes")
      .option("--spans", "give each field's position too")
      .addHelpText("after", example("kiln decode examples/formats/png.bgn Png picture.png"));
  },

  encode(kiln) {
    codec(kiln, "encode", "turn JSON into bytes", "the JSON").addHelpText(
      "after",
      example("kiln encode examples/formats/png.bgn Png picture.json -o copy.png"),
    );
  },

  problems(kiln) {
    const problems = kiln
      .command("problems")
      .description("manage the problems on a server")
      .addHelpText("after", example("kiln problems add examples/problems/sum"));
    const server = (): Option => url().default("localhost:8080");
    problems
      .command("add")
      .description("upload a problem, or a new revision of one")
      .argument("<problem>", "a folder or a zip")
      .argument("[name]", "its name on the server, if not that of the folder or zip")
      .addOption(server())
      .addHelpText("after", example("kiln problems add examples/problems/sum"))
      .action(async (path: string, name: string | undefined, flags: { url: string }) =>
        (await import("./problems.ts")).addProblem(flags.url, path, name),
      );
    problems
      .command("list")
      .description("list the problems")
      .addOption(server())
      .addHelpText("after", example("kiln problems list"))
      .action(async (flags: { url: string }) =>
        (await import("./problems.ts")).listProblems(flags.url),
      );
    problems
      .command("remove")
      .description("delete a problem")
      .argument("<name>", "its name")
      .addOption(server())
      .addHelpText("after", example("kiln problems remove sum"))
      .action(async (name: string, flags: { url: string }) =>
        (await import("./problems.ts")).removeProblem(flags.url, name),
      );
  },

  serve(kiln) {
    kiln
      .command("serve")
      .description("run the API, the playground, workers and a private Redis")
      .addHelpText("after", example("KILN_PORT=9000 kiln serve"))
      .action(async () => (await import("./serve.ts")).serveCommand());
  },

  worker(kiln) {
    kiln
      .command("worker")
      .description("run one more worker for a server")
      .addHelpText("after", example("KILN_SLOTS=4 kiln worker"))
      .action(async () => (await import("./worker.ts")).workerCommand());
  },

  keys: defineKeys,

  setup(kiln) {
    kiln
      .command("setup")
      .description("install LLVM, bubblewrap and Redis with apt, if they are missing")
      .addHelpText("after", example("kiln setup"))
      .action(async () => (await import("./setup.ts")).setupCommand());
  },

  doctor(kiln) {
    kiln
      .command("doctor")
      .description("try real compiles and runs in the sandbox, and name the fix for each failure")
      .addHelpText("after", example("kiln doctor"))
      .action(async () => (await import("./doctor.ts")).doctorCommand());
  },
};
