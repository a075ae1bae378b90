// `kiln decode` and `kiln encode`.

import { buffer } from "node:stream/consumers";
import { printable } from "../compiler/source/excerpt.ts";
import { type CodecResult, runCodec, toDecode, toEncode } from "../judge/codec.ts";
import { BUILT_IN } from "../toolchain/language-table.ts";
import { EXIT, usageError } from "./failure.ts";
import {
  baseOf,
  readInputs,
  readUserFile,
  refuseOverwriting,
  writeDiagnostics,
  writeOutput,
} from "./files.ts";
import { withImports } from "./imports.ts";
import { type Local, locally } from "./local.ts";

export interface CodecFlags {
  readonly lenient?: boolean;
  readonly spans?: boolean;
  readonly output?: string;
  readonly url?: string;
}

export async function codecCommand(
  verb: "decode" | "encode",
  [definition, entry, file = "-"]: readonly [string, string, string | undefined],
  flags: CodecFlags,
): Promise<void> {
  const { lenient, output, url } = flags;
  if (output !== undefined) refuseOverwriting(output, [definition, file]);
  else if (verb === "encode" && process.stdout.isTTY)
    throw usageError("name a file for the bytes with -o");
  const paths = withImports([definition]);
  const files = await readInputs(paths, baseOf(paths), "bgn", BUILT_IN);
  const given = file === "-" ? await buffer(process.stdin) : readUserFile(file);
  const withSpans = flags.spans ?? false;
  const wanted = verb === "encode" ? parsed(given, file) : undefined;

  const remotely = async (address: string): Promise<CodecResult> => {
    const { connect, encodeFiles } = await import("./remote.ts");
    const kiln = connect(address);
    const program = { files: encodeFiles(files), entry, lenient };
    return verb === "decode"
      ? kiln.decode({ ...program, data: given.toString("base64"), spans: withSpans })
      : kiln.encode({ ...program, value: wanted });
  };
  const here = async ({ judge, signal }: Local): Promise<CodecResult> => {
    const input =
      verb === "decode"
        ? toDecode(given, withSpans)
        : toEncode(Buffer.from(JSON.stringify(wanted)));
    const json = await runCodec(judge, { files, entry, lenient, input }, signal);
    return JSON.parse(json.toString()) as CodecResult;
  };
  const result = await (url ? remotely(url) : locally(false, here));
  const { message, field, offset, value, spans, data = "", diagnostics } = result;
  writeDiagnostics(diagnostics);
  if (message !== undefined) {
    console.error(
      printable(
        field === undefined ? `kiln: ${message}` : `kiln: ${field}: ${message} (at byte ${offset})`,
      ),
    );
    process.exitCode = EXIT.programFailed;
    return;
  }
  const json = (): string => `${JSON.stringify(withSpans ? { value, spans } : value, null, 2)}\n`;
  writeOutput(output, verb === "decode" ? Buffer.from(json()) : Buffer.from(data, "base64"), false);
}

function parsed(text: Buffer, file: string): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(text));
  } catch (error) {
    throw usageError(
      `${file === "-" ? "the input" : file} is not JSON: ${(error as Error).message}`,
    );
  }
}
