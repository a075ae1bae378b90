// The scripts that make assembly or LLVM IR of the languages that bring their own compilers.

/** Without a `main` the source is a library, of which every function is wanted, however small. */
export function rustOutput(kind: "asm" | "llvm-ir"): string {
  return `set -- -C opt-level=$OPTIMIZE -C codegen-units=1 -C symbol-mangling-version=v0
    grep -qE '\\bfn[[:space:]]+main[[:space:]]*\\(' "$MAIN" || set -- "$@" --crate-type lib -C link-dead-code
    [ -z "$LISTING" ] || set -- "$@" -C debuginfo=1 -C llvm-args=-x86-asm-syntax=$LISTING
    exec "$TOOL" --edition 2021 --crate-name main "$@" --emit ${kind} -o "$OUT" "$MAIN"`;
}

/** Go prints its assembly among its messages. */
export const GO_ASSEMBLY = `cp -Rs "$PREPARED" /tmp/cache
  GOCACHE=/tmp/cache CGO_ENABLED=0 GOMAXPROCS=2 GO111MODULE=off "$TOOL" build -gcflags=-S -ldflags='-s -w' -o /tmp/built "$@" 2>"$OUT" && exit
  grep -E '^[^[:space:]]+:' "$OUT" >&2
  exit 1`;
