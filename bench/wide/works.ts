// Each interface's way to ask for each kind of work, and how its answer is checked.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compileFiles } from "../../src/build/front-end-task.ts";
import { generateText } from "../../src/build/generate-task.ts";
import { type Emit, isCompiled, OUTPUTS } from "../../src/build/request.ts";
import { compile } from "../../src/compiler/index.ts";
import { asScript, toDecode, toEncode } from "../../src/judge/codec.ts";
import { KILN } from "../../test/support/kiln.ts";
import { httpRequest } from "../clients.ts";
import type { Bench } from "../race.ts";
import type { Subject } from "./bare-tools.ts";
import {
  LOG_FORMAT,
  linkableIr,
  type Sample,
  sampleFormats,
  sampleIn,
  sampleLog,
} from "./sources.ts";
import type { Attempt } from "./trial.ts";

export type Runner = "http" | "judge0" | "piston" | "explorer" | "cli";

const KILN_COMMAND = `KILN_URL= KILN_DATA_DIR=$PWD/wide-cli ${process.execPath} ${KILN}`;

const JUDGE0_IDS: Readonly<Record<string, number>> = {
  mc: 1001,
  llvm: 1002,
  c: 75,
  cpp: 76,
  "c-gcc": 50,
  "cpp-gcc": 54,
  python: 71,
  java: 62,
  javascript: 63,
  go: 60,
  rust: 73,
  bash: 46,
};

/** Where they differ from Kiln's. Piston's `c` and `c++` are GCC's. */
const PISTON_NAMES: Readonly<Record<string, string>> = { "c-gcc": "c", "cpp-gcc": "c++" };

export function post(path: string, body: object, headers = ""): Buffer {
  const type = `application/json\r\naccept: application/json${headers}`;
  return httpRequest(new URL(path, "http://localhost"), type, JSON.stringify(body));
}

export function fieldOf(answer: Buffer, ...path: (string | number)[]): unknown {
  return path.reduce<unknown>(
    (value, key) => (value as Record<string, unknown> | undefined)?.[key],
    JSON.parse(answer.toString()),
  );
}

export class Attempts {
  readonly #bench: Bench;

  constructor(bench: Bench) {
    this.#bench = bench;
  }

  running(through: Runner, subject: Subject, size: number): Attempt {
    const { text: source, stdin, stdout } = this.#sample(subject, size);
    const { id: language } = subject.language;
    const ask = (optimize: number, kiln: Buffer, ...path: (string | number)[]): Attempt => ({
      kiln,
      bare: subject.run(optimize),
      check: (answer) =>
        assert.equal(String(fieldOf(answer, ...path)).trim(), stdout.trim(), answer.toString()),
    });
    switch (through) {
      case "http":
        return ask(2, post("/v1/run", { language, source, stdin }), "stdout");
      case "judge0": {
        const body = { language_id: JUDGE0_IDS[language], source_code: source, stdin };
        return ask(0, post("/submissions?wait=true", body), "stdout");
      }
      case "piston": {
        const files = [{ name: subject.file, content: source }];
        const body = { language: PISTON_NAMES[language] ?? language, version: "*", files, stdin };
        return ask(0, post("/api/v2/execute", body), "run", "stdout");
      }
      case "explorer": {
        const options = {
          compilerOptions: { executorRequest: true },
          executeParameters: { stdin },
        };
        const request = post(`/api/compiler/${language}/compile`, { source, options });
        return ask(0, request, "stdout", 0, "text");
      }
      case "cli":
        return {
          kiln: `${KILN_COMMAND} run ${subject.file} -l ${language} <in >out`,
          bare: subject.run(2),
          check: () => assert.equal(this.#read("out").toString(), stdout),
        };
    }
  }

  compiling(through: "http" | "cli", subject: Subject, emit: Emit, size: number): Attempt {
    const isOwn = !isCompiled(emit) || (subject.language.id === "mc" && emit === "ir");
    const sample = this.#sample(subject, size, !isOwn);
    const { file, language } = subject;
    const entry = language.id === "bgn" && isCompiled(emit) ? sample.mark : undefined;
    const query = `language=${language.id}&emit=${emit}${entry ? `&entry=${entry}` : ""}`;
    const url = new URL(`/v1/compile?${query}`, "http://localhost");
    const own = (): string | undefined => ownOutput(subject, sample, emit);
    return {
      kiln:
        through === "http"
          ? httpRequest(url, "text/plain", sample.text)
          : `${KILN_COMMAND} compile ${file} ${query.replace(/(?:^|&)(\w+)=/g, " --$1 ")} -o out`,
      bare: isOwn ? own : subject.compile(emit, 0),
      check: (answer, isFirst) => {
        const artifact = through === "http" ? answer : this.#read("out");
        if (emit !== "executable") assert.ok(artifact.includes(sample.mark), "the mark is missing");
        if (isOwn && isFirst) assert.ok(artifact.toString() === own(), "the compiler disagrees");
        const canLink = isFirst && !isOwn && (language.dialect || entry);
        if (emit === "executable" || canLink) this.#execute(artifact, emit, sample);
      },
    };
  }

  listing(subject: Subject, size: number): Attempt {
    const { text: source, mark } = this.#sample(subject, size);
    if (subject.language.id === "mc") this.#write("finished.ll", locatedIr(source));
    const isMangled = /^(cpp|rust)/.test(subject.language.id);
    const demangle = ` && ${this.#bench.llvm}/bin/llvm-cxxfilt <bare.out`;
    return {
      kiln: post(`/api/compiler/${subject.language.id}/compile`, { source, options: {} }),
      bare: subject.compile("asm", 0, true) + (isMangled ? demangle : ""),
      check: (answer) => assert.ok(JSON.stringify(fieldOf(answer, "asm")).includes(mark)),
    };
  }

  /** The definition stays, and the data is new. The bare tool is Node, on the generated program. */
  coding(through: "http" | "cli", verb: "decode" | "encode", records: number): Attempt {
    const { data, value } = sampleLog(records, this.#bench.random);
    const [json, base64] = [Buffer.from(JSON.stringify(value)), data.toString("base64")];
    const [isDecoding, isHttp] = [verb === "decode", through === "http"];
    const wanted = { language: "bgn", output: "inspector", entry: "Log" } as const;
    const program = generateText([{ name: "log.bgn", text: LOG_FORMAT }], wanted, {}).value;
    this.#write("log.bgn", LOG_FORMAT);
    this.#write("codec.cjs", asScript(program ?? ""));
    this.#write("codec.in", isDecoding ? toDecode(data, isHttp) : toEncode(json));
    this.#write("in", isDecoding ? data : json);
    const body = {
      source: LOG_FORMAT,
      entry: "Log",
      ...(isDecoding ? { data: base64 } : { value }),
    };
    return {
      kiln: isHttp ? post(`/v1/${verb}`, body) : `${KILN_COMMAND} ${verb} log.bgn Log in >out`,
      bare: `${process.execPath} codec.cjs <codec.in`,
      check: (answer) => {
        if (isDecoding)
          assert.deepEqual(isHttp ? fieldOf(answer, "value") : fieldOf(this.#read("out")), value);
        else
          assert.ok(
            base64 === (isHttp ? fieldOf(answer, "data") : this.#read("out").toString("base64")),
          );
      },
    };
  }

  /** Leaves the source and its input in the folder, for the bare tools and the command line. */
  #sample({ language: { id, dialect }, file }: Subject, size: number, isForTools = true): Sample {
    const { random } = this.#bench;
    const sample =
      id === "bgn" ? sampleFormats(size, random) : sampleIn(dialect ?? id, size, random);
    this.#write(file, sample.text);
    this.#write("in", sample.stdin);
    if (isForTools && id === "mc") this.#write("finished.ll", linkableIr(sample.text));
    if (isForTools && id === "bgn") {
      const wanted = { language: id, output: "c", entry: sample.mark } as const;
      const { value = "" } = generateText([{ name: file, text: sample.text }], wanted, {});
      this.#write("finished.c", value);
    }
    return sample;
  }

  #execute(artifact: Buffer, emit: Emit, { stdin, stdout }: Sample): void {
    const { folder: cwd, llvm } = this.#bench;
    const name = `made${OUTPUTS[emit].extension}`;
    writeFileSync(join(cwd, name), artifact, { mode: 0o755 });
    if (emit !== "executable")
      execFileSync(`${llvm}/bin/clang++`, ["-w", "-no-pie", name, "-o", "made"], { cwd });
    assert.equal(execFileSync("./made", { cwd, input: stdin, encoding: "utf8" }), stdout);
  }

  #write(name: string, content: string | Uint8Array): void {
    writeFileSync(join(this.#bench.folder, name), content);
  }

  #read(name: string): Buffer {
    return readFileSync(join(this.#bench.folder, name));
  }
}

/** With the debug information that a listing is made from. */
function locatedIr(text: string): Uint8Array {
  const files = [{ name: "main.mc", content: Buffer.from(text) }];
  return compileFiles({ files, map: true }).value?.outputs[0] ?? Buffer.alloc(0);
}

/** Kiln's compiler as a library, in this process. */
function ownOutput({ language, file }: Subject, { text }: Sample, emit: Emit): string | undefined {
  const files = [{ name: file, text }];
  if (language.id === "mc" && (emit === "ir" || emit === "ast" || emit === "json"))
    return compile(files, emit === "ir" ? {} : { output: emit }).value?.outputs[0];
  return generateText(files, { language: language.id, output: emit as "c" }, {}).value;
}
