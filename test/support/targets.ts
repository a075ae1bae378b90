// Compiles and runs generated code in each of the five languages, many files to a compiler run.

import { execFile, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compileFormats, renderDiagnostics, type SourceText } from "../../src/compiler/index.ts";
import { findToolchain } from "../../src/toolchain/discover.ts";
import { temporaryFolder } from "./kiln.ts";
import { installedTool } from "./tools.ts";

export const EXTENSIONS = { c: "c", cpp: "cpp", zig: "zig", typescript: "mts", python: "py" };
export type Target = keyof typeof EXTENSIONS;

const BIN = join(import.meta.dirname, "../../node_modules/.bin");
const { llvm } = findToolchain(process.env.KILN_LLVM_DIR);
const installed = installedTool("zig/bin/zig");
export const ZIG = [installed, "zig"].find((path) =>
  String(spawnSync(path, ["version"]).stdout).startsWith("0.15"),
);
if (!ZIG)
  console.warn(
    "Zig 0.15 is missing, so its tests are skipped. scripts/install-tools.sh zig installs it.",
  );
export const TARGETS = (Object.keys(EXTENSIONS) as Target[]).filter(
  (each) => ZIG || each !== "zig",
);

const WARNINGS = ["-Wall", "-Wextra", "-Werror"];
export const CC = [`${llvm}/bin/clang`, "-std=c11", ...WARNINGS];
export const CXX = [`${llvm}/bin/clang++`, "-std=c++20", ...WARNINGS];
export const TSC = [
  `${BIN}/tsc`,
  "--ignoreConfig",
  "--strict",
  "--target",
  "es2022",
  "--module",
  "nodenext",
  "--lib",
  "es2022",
  "--types",
  "",
];
/** A random definition may well compare a field with itself. */
const SANITIZERS = [
  "-Wno-tautological-compare",
  "-fsanitize=address,undefined",
  "-fno-sanitize-recover=all",
];

export function execute(
  folder: string,
  [command = "", ...args]: readonly string[],
  input: string | Buffer = "",
) {
  return new Promise<{ status: unknown; stdout: Buffer; stderr: string }>((resolve) => {
    const options = {
      cwd: folder,
      encoding: "buffer",
      maxBuffer: 2 ** 28,
      timeout: 280_000,
    } as const;
    const child = execFile(command, args, options, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr: String(stderr) }),
    );
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Gives the output of a command that must succeed. */
export async function must(folder: string, command: readonly string[], input = "") {
  const { status, stdout, stderr } = await execute(folder, command, input);
  if (status !== 0)
    throw new Error(
      `${command[0]} ended with ${String(status)} in ${folder}\n${stderr.slice(0, 5000)}${String(stdout).slice(-3000)}`,
    );
  return String(stdout);
}

export function generated(
  files: readonly SourceText[],
  options: Parameters<typeof compileFormats>[1],
) {
  const { value, diagnostics } = compileFormats(files, options);
  if (value === undefined) throw new Error(renderDiagnostics(diagnostics));
  return value;
}

/** Writes each definition as `mN`, in a new folder. */
function writeAll(target: Target, definitions: readonly (readonly SourceText[])[]) {
  const folder = temporaryFolder();
  const names = definitions.map((files, index) => {
    const flags = { c: { prefix: `m${index}_` }, cpp: { namespace: `m${index}` } }[
      target as string
    ];
    const name = `m${index}.${EXTENSIONS[target]}`;
    writeFileSync(join(folder, name), generated(files, { output: target, lenient: true, flags }));
    return name;
  });
  const save = (name: string, text: string) => {
    writeFileSync(join(folder, name), text);
    return name;
  };
  return { folder, names, save };
}

/** Throws unless the language's own compiler takes every file without a warning. */
export async function compileAll(target: Target, definitions: readonly (readonly SourceText[])[]) {
  const { folder, names, save } = writeAll(target, definitions);
  const each = (line: (name: string, index: number) => string) => names.map(line).join("\n");
  const commands = {
    c: () => [...CC, "-fsyntax-only", ...names],
    cpp: () => [
      ...CXX,
      "-fsyntax-only",
      save(
        "all.cpp",
        each((name) => `#include "${name}"`),
      ),
    ],
    // Zig looks only into what is referred to.
    zig: () => [
      ZIG ?? "",
      "test",
      "-fno-emit-bin",
      save(
        "all.zig",
        `test {\n@setEvalBranchQuota(1000000);\n${each((name) => `@import("std").testing.refAllDeclsRecursive(@import("${name}"));`)}\n}`,
      ),
    ],
    typescript: () => [...TSC, "--noEmit", ...names],
    python: () => [
      "python3",
      "-W",
      "error",
      save(
        "all.py",
        each((_, index) => `import m${index}`),
      ),
    ],
  };
  await must(folder, commands[target]());
  return names.length;
}

export interface Codec {
  readonly files: readonly SourceText[];
  readonly entries: readonly string[];
}

/**
 * Builds one program that decodes and encodes with any of these formats. For each input it answers
 * `ok HEX`, `decode FAILURE` or `encode FAILURE`. C and C++ run under the sanitizers.
 */
export async function roundTripper(target: Target, codecs: readonly Codec[]) {
  const { folder, names, save } = writeAll(
    target,
    codecs.map(({ files }) => files),
  );
  const all = codecs.flatMap(({ entries, files }, module) =>
    entries.map((entry) => ({ module, entry, files })),
  );
  const command = await DRIVERS[target]({ folder, names, save, all });
  return async (inputs: readonly { module: number; entry: string; bytes: Buffer }[]) => {
    const indexOf = (module: number, entry: string) =>
      all.findIndex((each) => each.module === module && each.entry === entry);
    const lines = inputs.map(
      ({ module, entry, bytes }) => `${indexOf(module, entry)} x${bytes.toString("hex")}\n`,
    );
    return (await must(folder, command, lines.join(""))).split("\n").slice(0, -1);
  };
}

type Workspace = ReturnType<typeof writeAll> & { all: { module: number; entry: string }[] };

/** Each input gets a buffer of its exact size, so that the sanitizer sees any read past it. */
const C_MAIN = (cases: string) => `
int main(void) {
  static char hex[1 << 20];
  for (int index; scanf("%d %1048575s", &index, hex) == 2;) {
    const size_t size = strlen(hex) / 2;
    uint8_t *bytes = (uint8_t *)malloc(size);
    for (size_t i = 0; i < size; i++) {
      const char pair[] = {hex[1 + 2 * i], hex[2 + 2 * i], 0};
      bytes[i] = (uint8_t)strtoul(pair, NULL, 16);
    }
    switch (index) { ${cases} }
    free(bytes);
  }
}`;
const C_HEADERS =
  "#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
const C_SHOW = (bytes: string, size: string) =>
  `printf("ok "); for (size_t i = 0; i < ${size}; i++) printf("%02x", ${bytes}[i]); puts("");`;

const DRIVERS: Record<Target, (workspace: Workspace) => Promise<string[]>> = {
  async c({ folder, names, save, all }) {
    const units = names.map((name, module) => {
      const text = readFileSync(join(folder, name), "utf8");
      const trips = all.flatMap(({ entry, module: own }, index) => {
        const type = `m${module}_${entry}`;
        const state = (verb: string) =>
          new RegExp(`${type}_${verb}\\(.*state\\)`).test(text) ? ", NULL" : "";
        return own !== module
          ? []
          : `
void trip${index}(const uint8_t *bytes, size_t size) {
  ${type} value; kiln_arena arena = {0}; kiln_error error; kiln_bytes output;
  const char *failed = !${type}_decode(&value, (kiln_bytes){bytes, size}, &arena, &error${state("decode")}) ? "decode"
    : !${type}_encode(&value, &output, &arena, &error${state("encode")}) ? "encode" : NULL;
  if (failed) printf("%s %s: %s (at byte %zu)\\n", failed, error.field, error.message, error.offset);
  else { ${C_SHOW("output.items", "output.length")} }
  kiln_arena_free(&arena);
}`;
      });
      return save(`unit_${name}`, `${C_HEADERS}#include "${name}"\n${trips.join("")}\n`);
    });
    const main =
      C_HEADERS +
      all.map((_, index) => `void trip${index}(const uint8_t *, size_t);`).join("\n") +
      C_MAIN(all.map((_, index) => `case ${index}: trip${index}(bytes, size); break;`).join("\n"));
    await must(folder, [...CC, ...SANITIZERS, save("main.c", main), ...units, "-o", "driver"]);
    return ["./driver"];
  },

  async cpp({ folder, names, save, all }) {
    const main = `${C_HEADERS}${names.map((name) => `#include "${name}"`).join("\n")}
template <class T> void trip(std::span<const uint8_t> input) {
  const char *stage = "decode";
  try {
    const T value = T::decode(input);
    stage = "encode";
    const auto output = value.encode();
    ${C_SHOW("output", "output.size()")}
  } catch (const kiln::Error &error) { printf("%s %s\\n", stage, error.what()); }
}${C_MAIN(all.map(({ module, entry }, index) => `case ${index}: trip<m${module}::${entry}>({bytes, size}); break;`).join("\n"))}`;
    await must(folder, [...CXX, ...SANITIZERS, save("main.cpp", main), "-o", "driver"]);
    return ["./driver"];
  },

  async zig({ folder, save, all }) {
    const main = `const std = @import("std");
fn call(comptime function: anytype, subject: anytype, allocator: std.mem.Allocator, failure: anytype) @typeInfo(@TypeOf(function)).@"fn".return_type.? {
    var args: std.meta.ArgsTuple(@TypeOf(function)) = undefined;
    inline for (&args) |*arg| arg.* = switch (@TypeOf(arg.*)) {
        std.mem.Allocator => allocator,
        ?@TypeOf(failure) => failure,
        else => |T| if (@typeInfo(T) == .optional) null else subject,
    };
    return @call(.auto, function, args);
}
fn trip(comptime module: type, comptime T: type, allocator: std.mem.Allocator, input: []const u8, out: *std.Io.Writer) !void {
    var failure = module.Failure{};
    const value = call(T.decode, input, allocator, &failure) catch return out.print("decode {f}\\n", .{failure});
    const output = call(T.encode, &value, allocator, &failure) catch return out.print("encode {f}\\n", .{failure});
    try out.print("ok {x}\\n", .{output});
}
pub fn main() !void {
    var buffer: [4096]u8 = undefined;
    var out = std.fs.File.stdout().writerStreaming(&buffer);
    var words = std.mem.tokenizeAny(u8, try std.fs.File.stdin().readToEndAlloc(std.heap.page_allocator, 1 << 30), " \\n");
    while (words.next()) |index| {
        var arena = std.heap.ArenaAllocator.init(std.heap.page_allocator);
        defer arena.deinit();
        const hex = words.next().?[1..];
        const input = try std.fmt.hexToBytes(try arena.allocator().alloc(u8, hex.len / 2), hex);
        switch (try std.fmt.parseInt(u32, index, 10)) {
${all.map(({ module, entry }, index) => `${index} => try trip(@import("m${module}.zig"), @import("m${module}.zig").${entry}, arena.allocator(), input, &out.interface),`).join("\n")}
            else => unreachable,
        }
    }
    try out.interface.flush();
}`;
    await must(folder, [ZIG ?? "", "build-exe", "--name", "driver", save("main.zig", main)]);
    return ["./driver"];
  },

  async typescript({ folder, names, save, all }) {
    await must(folder, [...TSC, ...names]);
    const main = `import { readFileSync } from "node:fs";
${names.map((_, module) => `import * as m${module} from "./m${module}.mjs";`).join("\n")}
const all = [${all.map(({ module, entry }) => `[m${module}, "${entry}"]`).join()}];
for (const line of readFileSync(0, "utf8").split("\\n").slice(0, -1)) {
  const [index, hex] = line.split(" x");
  const [module, entry] = all[index];
  let stage = "decode";
  try {
    const value = module["decode" + entry](Buffer.from(hex, "hex"));
    stage = "encode";
    console.log("ok", Buffer.from(module["encode" + entry](value)).toString("hex"));
  } catch (error) {
    if (!(error instanceof module.CodecError)) throw error;
    console.log(stage, error.message);
  }
}`;
    return [process.execPath, save("main.mjs", main)];
  },

  async python({ names, save, all }) {
    const main = `import sys, ${names.map((_, module) => `m${module}`).join(", ")}
formats = [${all.map(({ module, entry }) => `m${module}.${entry}`).join(", ")}]
for line in sys.stdin:
    index, text = line.split(" x")
    stage = "decode"
    try:
        value = formats[int(index)].decode(bytes.fromhex(text))
        stage = "encode"
        print("ok", value.encode().hex())
    except ValueError as error:
        if type(error).__name__ != "CodecError":
            raise
        print(stage, error)
`;
    return ["python3", save("main.py", main)];
  },
};

/** Cuts an input short at each length, and changes its bytes at random. */
export function mutations(bytes: Buffer, count: number, below: (limit: number) => number) {
  const cuts = Array.from({ length: Math.min(bytes.length, 48) }, (_, length) =>
    bytes.subarray(0, length),
  );
  const changed = Array.from({ length: count }, () => {
    const copy = Buffer.concat([bytes, Buffer.alloc(below(4) === 0 ? below(9) : 0, below(256))]);
    for (let edits = 1 + below(3); edits > 0 && copy.length > 0; edits--) {
      const at = below(Math.min(copy.length, 96));
      copy[at] = [0, 0xff, below(8), below(256), (copy[at] ?? 0) ^ (1 << below(8))][below(5)] ?? 0;
    }
    return copy;
  });
  return [...cuts, ...changed];
}

/** Runs the inspector's program as the service does. */
export function inspectorOf(files: readonly SourceText[], entry: string) {
  const folder = temporaryFolder();
  writeFileSync(
    join(folder, "inspector.mjs"),
    generated(files, { output: "inspector", entry, lenient: true }),
  );
  const ask = async (request: object) =>
    JSON.parse(await must(folder, [process.execPath, "inspector.mjs"], JSON.stringify(request)));
  return {
    decode: (bytes: Buffer) => ask({ data: bytes.toString("base64") }),
    encode: (value: unknown) => ask({ value }),
  };
}
