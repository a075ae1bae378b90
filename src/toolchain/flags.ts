// The flags that a request may pass to clang.
//
// Invariant: none names a file outside the request, loads code, passes options on to another tool,
// or makes the output depend on the machine.

import type { Dialect } from "./languages.ts";

type Audience = "c" | "cpp" | "c-family" | "everything" | "linker";

const FEATURES = [
  "wrapv|trapv|strict-aliasing|strict-overflow|signed-char|unsigned-char|short-enums|common",
  "builtin|inline|inline-functions|unroll-loops|vectorize|slp-vectorize|jump-tables",
  "omit-frame-pointer|optimize-sibling-calls|stack-protector(-strong|-all)?",
  "fast-math|math-errno|finite-math-only|asynchronous-unwind-tables|exceptions|rtti",
  "char8_t|elide-constructors|threadsafe-statics|operator-names|asm",
].join("|");

const ALLOWED: readonly (readonly [RegExp, Audience])[] = [
  [/^-std=(c|gnu)(89|9[09]|1[178]|2[3xy])$/, "c"],
  [/^-std=(c|gnu)\+\+(98|03|1[147]|2[036abc])$/, "cpp"],
  [/^-D[A-Za-z_]\w*(\([\w, .]*\))?(=\P{Cc}*)?$/u, "c-family"],
  [/^-O[sz]$/, "c-family"],
  [/^-U[A-Za-z_]\w*$/, "c-family"],
  [/^-I(?![^]*\.\.)[\w.][\w./+-]*$/, "c-family"],
  [/^-W(no-)?(error=)?(implicit-function-declaration|implicit-int|int-conversion)$/, "c"],
  [/^-W[a-z][\w+=-]*$/, "c-family"],
  [/^-(w|W|pedantic|pedantic-errors|pthread|g[0-3]?|gline-tables-only|ffreestanding)$/, "c-family"],
  [new RegExp(`^-f(no-)?(${FEATURES})$`), "c-family"],
  [
    /^-f(fp-contract=(on|off|fast)|(template-depth|constexpr-depth|constexpr-steps)=\d{1,9})$/,
    "c-family",
  ],
  [/^-f(no-)?(pic|PIC|pie|PIE|function-sections|data-sections|verbose-asm)$/, "everything"],
  [/^-masm=(intel|att)$/, "everything"],
  [/^-m(arch|cpu|tune)=(?!native)[a-z][\w.+-]*$/, "everything"],
  [/^-m(no-)?(sse4\.[12]|avx2?|fma|bmi2?|popcnt|lzcnt|simd128)$/, "everything"],
  [/^-(lm|lpthread|static)$/, "linker"], // Always so, and accepted out of habit.
];

/** Only for a program that Kiln runs itself. */
export const SANITIZE = "-fsanitize=address,undefined";
const SANITIZING = [SANITIZE, "-fno-sanitize-recover=all", "-fno-omit-frame-pointer", "-g1"];

function audienceOf(flag: string): Audience | undefined {
  return ALLOWED.find(([pattern]) => pattern.test(flag))?.[1];
}

export function isAllowedFlag(flag: string): boolean {
  return audienceOf(flag) !== undefined;
}

/** In a program of several languages, each file gets the flags that are meant for it. */
export function flagsFor(language: Dialect, flags: readonly string[]): string[] {
  const isCFamily = language === "c" || language === "cpp";
  const sanitizing = isCFamily && flags.includes(SANITIZE) ? SANITIZING : [];
  const meant = flags.filter((flag) => {
    const audience = audienceOf(flag);
    return (
      audience === "everything" || audience === language || (isCFamily && audience === "c-family")
    );
  });
  return [...meant, ...sanitizing];
}
