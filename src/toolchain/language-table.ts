// The languages that Kiln comes with. Those with a `find` script are on where it succeeds.

import {
  GO_ASSEMBLY,
  GO_BUILD,
  GO_PREPARE,
  JAVA_BUILD,
  JAVA_PREPARE,
  RUST_BUILD,
  rustOutput,
} from "./build-scripts.ts";
import { mainClassOf, publicClassOf } from "./java.ts";
import { type Language, Languages } from "./languages.ts";

const CPP_EXTENSIONS = [".cpp", ".cc", ".cxx", ".c++"] as const;

const C_SAMPLE = '#include <stdio.h>\nint main(void) { puts("42"); }';
const CPP_SAMPLE = '#include <cstdio>\nint main() { std::printf("%d", *new int(42)); }';

function findGcc(program: string): string {
  return `tool=$(readlink -f "$(command -v ${program})"); home=\${tool%/bin/*}
    "$tool" -dumpfullversion
    printf '%s\\n' "$tool" "$home/lib/gcc" "$home/libexec/gcc" "$home/include" /usr/include /usr/lib/linux/uapi
    [ "$home" = /usr ] || printf '%s\\n' "$home/lib" "$home/lib64" "$home"/*-linux-gnu`;
}

/** Node queues what it writes to a pipe, and `process.exit` would drop that. */
const BLOCKING_OUTPUT = `for (const name of ["stdout", "stderr"]) {
  const { get } = Object.getOwnPropertyDescriptor(process, name);
  let stream;
  const blocking = () => stream ?? ((stream = get.call(process))._handle?.setBlocking(true), stream);
  Object.defineProperty(process, name, { get: blocking });
}`;

const PYTHON = `LD_LIBRARY_PATH=\${TOOL%/bin/*}/lib exec "$TOOL" "$@"`;

const TABLE: readonly Language[] = [
  {
    id: "mc",
    title: "MC",
    toolName: "kiln",
    extensions: [".mc"],
    dialect: "mc",
    sample: "def main() printdln(42)",
  },
  { id: "llvm", title: "LLVM IR", toolName: "clang", extensions: [".ll"], dialect: "llvm" },
  { id: "c", title: "C", toolName: "clang", extensions: [".c"], dialect: "c", sample: C_SAMPLE },
  {
    id: "cpp",
    title: "C++",
    toolName: "clang",
    extensions: CPP_EXTENSIONS,
    dialect: "cpp",
    sample: CPP_SAMPLE,
  },
  {
    id: "c-gcc",
    title: "C (GCC)",
    toolName: "gcc",
    extensions: [".c"],
    aliases: ["c"],
    dialect: "c",
    find: findGcc("gcc"),
    sample: C_SAMPLE,
  },
  {
    id: "cpp-gcc",
    title: "C++ (GCC)",
    toolName: "g++",
    extensions: CPP_EXTENSIONS,
    aliases: ["cpp"],
    dialect: "cpp",
    find: findGcc("g++"),
    sample: CPP_SAMPLE,
  },
  { id: "bgn", title: "Binary format", toolName: "kiln", extensions: [".bgn"] },
  {
    id: "python",
    title: "Python",
    toolName: "python",
    extensions: [".py", ".py3"],
    aliases: ["python3", "py"],
    find: `python3 -I -S -c 'import os, sys; tool = os.path.realpath(sys.executable)
print(sys.version.split()[0], tool, os.path.dirname(os.path.dirname(os.__file__)), sep="\\n")'`,
    check: `LD_LIBRARY_PATH=\${TOOL%/bin/*}/lib exec "$TOOL" -I -S -W ignore -c 'import sys
for name in sys.argv[1:]:
    source = open(name, "rb").read()
    try: compile(source, name, "exec")
    except SyntaxError as e:
        # Only for text, with no file to look at, does Python count columns in characters.
        try: compile(source.decode("utf-8-sig"), "", "exec")
        except SyntaxError as exact: e = exact
        except ValueError: pass
        sys.exit("%s:%d:%d: %s\\n    %s" % (name, e.lineno or 1, e.offset or 1, e.msg, (e.text or "").strip()))' "$@"`,
    run: `LD_LIBRARY_PATH=\${TOOL%/bin/*}/lib PYTHONHASHSEED=0 OMP_NUM_THREADS=1 exec "$TOOL" -s -B "$PROGRAM/$MAIN" "$@"`,
    messages: /^(?<file>.+?):(?<line>\d+):(?<column>\d+): (?<message>.*)/gm,
    entry: /__name__\s*==\s*["']__main__/,
    outOfMemory: /^\S*MemoryError\b/m,
    commands: { python: PYTHON, python3: PYTHON },
    sample: "print(42)",
  },
  {
    id: "java",
    title: "Java",
    toolName: "javac",
    extensions: [".java"],
    find: `tool=$(readlink -f "$(command -v javac)"); home=\${tool%/bin/*}
      sed -n 's/^JAVA_VERSION="\\(.*\\)"/\\1/p' "$home/release" | grep .
      printf '%s\\n' "$home/bin/java" "$home" /etc/java-*`,
    prepare: JAVA_PREPARE,
    build: JAVA_BUILD,
    // The old generation alone is as large as the limit, so one array may fill it.
    run: `exec "$TOOL" -XX:+UseSerialGC -XX:ActiveProcessorCount=2 -XX:-UsePerfData -Xmn32m -Xmx$((MEMORY_MIB + 32))m -Xss64m \\
        -XX:+ExitOnOutOfMemoryError -XX:+DisplayVMOutputToStderr -Xlog:disable -Dfile.encoding=UTF-8 -cp "$PROGRAM" "$MAIN" "$@"`,
    messages: /^(?<file>\S.*?):(?<line>\d+): (?<severity>error|warning): (?<message>.*)/gm,
    entry: /\bvoid\s+main\s*\(/,
    outOfMemory: /^Terminating due to java\.lang\.OutOfMemoryError/m,
    extraMemoryMiB: 128,
    extraThreads: 24,
    commands: {
      java: `exec "$TOOL" -XX:+UseSerialGC -XX:ActiveProcessorCount=2 -XX:-UsePerfData "$@"`,
      javac: `exec "\${TOOL}c" -J-XX:+UseSerialGC -J-XX:ActiveProcessorCount=2 -J-XX:-UsePerfData "$@"`,
    },
    stemOf: publicClassOf,
    mainOf: mainClassOf,
    sample: "public class Main { public static void main(String[] a) { System.out.println(42); } }",
  },
  {
    id: "javascript",
    title: "JavaScript",
    toolName: "node",
    aliases: ["js"],
    extensions: [".js", ".mjs", ".cjs"],
    find: `node -p '[process.versions.node, process.execPath, "/usr/share/nodejs"].join("\\n")'`,
    // Node checks a .js file that turns out to be a module only if it is told so.
    check: `for file; do
        "$TOOL" --check "$file" || exit
        grep -qE '^(import|export) ' "$file" || continue
        "$TOOL" --input-type=module --check <"$file" 2>/tmp/said || { printf /src/%s "$file"; tail -c +8 /tmp/said; exit 1; }
      done`,
    companions: { "@blocking.cjs": BLOCKING_OUTPUT },
    run: `exec "$TOOL" --max-old-space-size=$MEMORY_MIB --stack-size=65000 --require "$PROGRAM/@blocking.cjs" "$PROGRAM/$MAIN" "$@"`,
    messages: /^\/src\/(?<file>.+):(?<line>\d+)\n(?:.*\n){0,3}?(?<message>SyntaxError: .*)/gm,
    entry: /\bstdin\b|readFileSync\(0/,
    outOfMemory: /^FATAL ERROR: .* out of memory$|^RangeError: Array buffer allocation failed/m,
    extraMemoryMiB: 64,
    extraThreads: 12,
    leastStackKiB: 72 * 1024,
    sample: "console.log(42)",
  },
  {
    id: "go",
    title: "Go",
    toolName: "go",
    extensions: [".go"],
    find: `export GOTOOLCHAIN=local; home=$(go env GOROOT)
      go env GOVERSION | sed 's/^go//'
      printf '%s\\n' "$home/bin/go" "$home" /usr/share/go-*`,
    prepare: GO_PREPARE,
    build: GO_BUILD,
    asm: GO_ASSEMBLY,
    messages: /^(?:\.\/)?(?<file>\S.*?):(?<line>\d+):(?<byte>\d+): (?<message>.*)/gm,
    outOfMemory: /^fatal error: (runtime: )?out of memory/m,
    // Left alone, the collector lets the heap grow to twice what is in use.
    environment: "export GOMAXPROCS=2 GOMEMLIMIT=$((MEMORY_MIB * 9 / 10))MiB",
    readsFiles: /go:embed/,
    extraThreads: 8,
    sample: 'package main\nimport "fmt"\nfunc main() { fmt.Println(42) }',
  },
  {
    id: "rust",
    title: "Rust",
    toolName: "rustc",
    extensions: [".rs"],
    find: `rustc --version | cut -d' ' -f2 &
      home=$(rustc --print sysroot); command -v gcc >/dev/null; wait
      printf '%s\\n' "$home/bin/rustc" "$home/lib" /usr/lib/gcc /usr/libexec/gcc`,
    build: RUST_BUILD,
    asm: rustOutput("asm"),
    ir: rustOutput("llvm-ir"),
    messages:
      /^(?<severity>error|warning)(?:\[\w+\])?: (?<message>.*)\n *--> (?<file>.+):(?<line>\d+):(?<column>\d+)/gm,
    entry: /\bfn\s+main\s*\(/,
    outOfMemory: /^memory allocation of \d+ bytes failed/m,
    nameOfStdin: "<anon>",
    sample: 'fn main() { println!("42"); }',
  },
  {
    id: "bash",
    title: "Bash",
    toolName: "bash",
    // A .sh file beside a program in another language is that program's data.
    extensions: [".bash"],
    aliases: ["sh"],
    find: `bash -c 'echo "\${BASH_VERSION%%(*}"; readlink -f "$BASH"'`,
    run: `exec "$TOOL" "$PROGRAM/$MAIN" "$@"`,
    needsUnixLines: true,
    sample: "echo 42",
  },
];

export const BUILT_IN = new Languages(TABLE);

/** The built-in languages, with those of the operator's file if there is one. */
export async function loadLanguages(file: string | undefined): Promise<Languages> {
  if (file === undefined) return BUILT_IN;
  return (await import("./language-file.ts")).withLanguageFile(TABLE, file);
}
