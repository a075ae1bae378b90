// The helpers that read the same in C and in C++, but for their prefix.

import type { Runtime } from "../../codegen/backend.ts";
import { eachWord, snakeCase } from "../spelling.ts";

export interface Dialect {
  /** Of each helper's name. */
  readonly prefix: string;
  readonly inline: string;
  /** The stream as a parameter, and the way to its members. */
  readonly stream: string;
  readonly arrow: string;
  /** The bytes that an encoder has written. */
  readonly output: string;
}

export function commonRuntime({ prefix: p, inline, stream, arrow, output }: Dialect): Runtime {
  const io = `io${arrow}`;
  const parts: Record<string, string> = {};
  const define = (result: string, name: string, parameters: string, body: string): void => {
    parts[p + name] =
      `${inline} ${result} ${p}${name}(${parameters}) {\n${body.replace(/^/gm, "    ")}\n}`;
  };

  eachWord((suffix, bits, little) => {
    const type = `uint${bits}_t`;
    const shifts = Array.from({ length: bits / 8 }, (_, index) =>
      little ? index * 8 : bits - 8 - index * 8,
    );
    const terms = shifts.map(
      (shift, index) => `(${type})p[${index}]${shift ? ` << ${shift}` : ""}`,
    );
    const sum = terms.join(bits === 64 ? " |\n    " : " | ");
    define(
      type,
      `load${suffix}`,
      `const ${stream}, size_t at`,
      bits === 8
        ? `return ${io}data[at];`
        : `const uint8_t *p = ${io}data + at;\nreturn (${type})(${sum});`,
    );
    const stores = shifts.map(
      (shift, index) => `p[${index}] = (uint8_t)(value${shift ? ` >> ${shift}` : ""});`,
    );
    define(
      "void",
      `store${suffix}`,
      `${stream}, size_t at, ${type} value`,
      [`uint8_t *p = ${output} + at;`, ...stores].join("\n"),
    );
    return {};
  });
  define(
    "uint64_t",
    "bit_offset",
    `const ${stream}`,
    `return (uint64_t)${io}position * 8 + ${io}bit;`,
  );
  define(
    "uint64_t",
    "bits_left",
    `const ${stream}`,
    `return ${io}position < ${io}end ? (uint64_t)(${io}end - ${io}position) * 8 - ${io}bit : 0;`,
  );

  for (const [bits, float] of [
    [32, "float"],
    [64, "double"],
  ]) {
    define(
      `${float}`,
      `to_float${bits}`,
      `uint${bits}_t bits`,
      `${float} value;\nmemcpy(&value, &bits, sizeof value);\nreturn value;`,
    );
    define(
      `uint${bits}_t`,
      `from_float${bits}`,
      `${float} value`,
      `uint${bits}_t bits;\nmemcpy(&bits, &value, sizeof bits);\nreturn bits;`,
    );
  }
  define(
    "float",
    "to_float16",
    "uint16_t bits",
    `const uint32_t sign = (uint32_t)(bits & 0x8000) << 16, rest = (uint32_t)(bits & 0x7fff) << 13;
if ((bits & 0x7c00) == 0x7c00) return ${p}to_float32(sign | 0x7f800000 | rest);
return ${p}to_float32(sign | rest) * 0x1p112f;`,
  );
  define(
    "uint16_t",
    "from_float16",
    "float value",
    `const uint32_t bits = ${p}from_float32(value), sign = bits >> 16 & 0x8000, rest = bits & 0x7fffffff;
const uint32_t payload = rest >> 13 & 0x3ff;
if (rest > 0x7f800000) return (uint16_t)(sign | 0x7c00 | (payload ? payload : 0x200));
if (rest >= 0x477ff000) return (uint16_t)(sign | 0x7c00);
/* Adding a half makes the hardware round to a multiple of 2^-24. */
if (rest < 0x38800000) return (uint16_t)(sign | (${p}from_float32(${p}to_float32(rest) + 0.5f) - 0x3f000000));
return (uint16_t)(sign | (rest - 0x38000000 + 0xfff + (payload & 1)) >> 13);`,
  );

  const pair = "int64_t a, int64_t b";
  for (const [name, operator] of Object.entries({
    add: "+",
    subtract: "-",
    multiply: "*",
    shift_left: "<<",
  })) {
    define("int64_t", name, pair, `return (int64_t)((uint64_t)a ${operator} (uint64_t)b);`);
  }
  define("int64_t", "divide", pair, "return b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;");
  define("int64_t", "modulo", pair, "return b == -1 ? 0 : a % b;");

  for (const [name, format] of Object.entries({
    printd: "%lld",
    printdln: "%lld\\n",
    printdclean: "%3lld",
  })) {
    define("int64_t", name, "int64_t x", `printf("${format}", (long long)x);\nreturn 0;`);
  }
  define("int64_t", "println", "void", "putchar('\\n');\nreturn 0;");
  define("int64_t", "putchard", "int64_t c", "putchar((unsigned char)c);\nreturn 0;");
  define(
    "int64_t",
    "prints",
    "const char *text, size_t length",
    "fwrite(text, 1, length, stdout);\nreturn 0;",
  );
  define(
    "int64_t",
    "printfloat",
    "double x",
    'if (x != x) fputs("nan", stdout);\nelse printf("%f", x);\nreturn 0;',
  );
  define("int64_t", "getchard", "void", "return getchar();");
  define(
    "int64_t",
    "readd",
    "void",
    `int c = getchar();
while (c == ' ' || (c >= '\\t' && c <= '\\r')) c = getchar();
const bool negative = c == '-';
if (negative) c = getchar();
uint64_t sum = 0;
for (; c >= '0' && c <= '9'; c = getchar()) sum = sum * 10 + (uint64_t)(c - '0');
ungetc(c, stdin);
return (int64_t)(negative ? 0 - sum : sum);`,
  );
  define("double", "square_root", "double x", "return sqrt(x);");
  define("double", "f64", "int64_t n", "return (double)n;");
  define(
    "int64_t",
    "i64",
    "double x",
    "if (x != x) return 0;\nreturn x >= 0x1p63 ? INT64_MAX : x <= -0x1p63 ? INT64_MIN : (int64_t)x;",
  );
  define(
    "void",
    "trap",
    "const char *message",
    'fflush(stdout);\nfprintf(stderr, "%s\\n", message);\nexit(70);',
  );
  return parts;
}

/** `sqrt` is the C library's own name. */
export function helperName(name: string): string {
  return name === "sqrt" ? "square_root" : snakeCase(name);
}
