// The longer scripts of the languages that bring their own compilers.

const RUSTC = `exec "$TOOL" --edition 2021 --crate-name main -C opt-level=$OPTIMIZE -C codegen-units=1`;

/** Rust's own LLD links a static program in a third of the time that `ld.bfd` takes. Threads slow it. */
export const RUST_BUILD = `set --
  for lld in "\${TOOL%/bin/*}"/lib/rustlib/*/bin/gcc-ld/ld.lld; do
    [ ! -x "$lld" ] || set -- -C 'link-args=-fuse-ld=lld -Wl,--threads=1' -C "link-arg=-B\${lld%/*}"
  done
  ${RUSTC} "$@" -C linker=gcc -C target-feature=+crt-static -C strip=symbols -o "$OUT" "$MAIN"`;

/** Without a `main` the source is a library, of which every function is wanted, however small. */
export function rustOutput(kind: "asm" | "llvm-ir"): string {
  return `set -- -C symbol-mangling-version=v0
    grep -qE '\\bfn[[:space:]]+main[[:space:]]*\\(' "$MAIN" || set -- "$@" --crate-type lib -C link-dead-code
    [ -z "$LISTING" ] || set -- "$@" -C debuginfo=1 -C llvm-args=-x86-asm-syntax=$LISTING
    ${RUSTC} "$@" --emit ${kind} -o "$OUT" "$MAIN"`;
}

const GO = "export GOCACHE=/tmp/cache CGO_ENABLED=0 GOMAXPROCS=2 GO111MODULE=off";

/**
 * Go ships its standard library as source, which would take seconds to compile for each program.
 * The hundreds of small files of its cache travel as one, with links to the packages beside it.
 */
export const GO_PREPARE = `set -e; ${GO}; mkdir "$OUT"; cd /tmp
  "$TOOL" list -export -deps -f '{{.Export}}' >packages \\
    bufio container/heap container/list fmt io/ioutil log math/big math/rand regexp sort
  for package in $(cat packages); do
    mv "$package" "$OUT"; ln -s "$PREPARED/\${package##*/}" "$package"
  done
  tar -cf "$OUT/cache.tar" --exclude trim.txt cache`;

/** The tools end too soon for their garbage collector to be worth much. */
const GO_BUILD_COMMAND = `${GO} GOGC=400; tar -xf "$PREPARED/cache.tar" -C /tmp 2>/dev/null
  "$TOOL" build -ldflags='-s -w'`;

export const GO_BUILD = `${GO_BUILD_COMMAND} -buildmode=exe -o "$OUT" "$@"`;

/** Go prints its assembly among its messages. */
export const GO_ASSEMBLY = `${GO_BUILD_COMMAND} -gcflags=-S -o /tmp/built "$@" 2>"$OUT" && exit
  grep -E '^[^[:space:]]+:' "$OUT" >&2
  exit 1`;

const JAVAC = `"\${TOOL}c" -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xmx1g -J-Xss64m \\
  -proc:none -encoding UTF-8`;

/** Keeps javac's own classes as the JVM holds them, which Java can from version 13 on. */
export const JAVA_PREPARE = `mkdir "$OUT"; cd /tmp
  echo 'class A { void f(java.util.List<Long> all) { for (long x : all) all.forEach(y -> System.out.println("" + x + y)); } }' >A.java
  ${JAVAC} -J-XX:ArchiveClassesAtExit="$OUT/javac.jsa" A.java || rm -f "$OUT/javac.jsa"`;

export const JAVA_BUILD = `mkdir "$OUT"
  [ ! -f "$PREPARED/javac.jsa" ] || set -- -J-XX:SharedArchiveFile="$PREPARED/javac.jsa" -J-Xlog:disable "$@"
  exec ${JAVAC} -d "$OUT" "$@"`;
