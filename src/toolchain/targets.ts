// The machines that Kiln generates code for.

export const ARCHITECTURES = {
  x86_64: {
    triple: "x86_64-pc-linux-gnu",
    headers: "/usr/x86_64-linux-gnu/include",
    packages: { c: "libc6-dev-amd64-cross", cpp: "g++-x86-64-linux-gnu" },
  },
  aarch64: {
    triple: "aarch64-unknown-linux-gnu",
    headers: "/usr/aarch64-linux-gnu/include",
    packages: { c: "libc6-dev-arm64-cross", cpp: "g++-aarch64-linux-gnu" },
  },
  riscv64: {
    triple: "riscv64-unknown-linux-gnu",
    headers: "/usr/riscv64-linux-gnu/include",
    packages: { c: "libc6-dev-riscv64-cross", cpp: "g++-riscv64-linux-gnu" },
  },
  wasm32: {
    triple: "wasm32-unknown-wasi",
    headers: "/usr/include/wasm32-wasi",
    packages: { c: "wasi-libc", cpp: "libc++-LLVM_VERSION-dev-wasm32" },
  },
} as const;

export type Architecture = keyof typeof ARCHITECTURES;

export interface Target {
  readonly architecture: Architecture;
  readonly triple: string;
}

const ALIASES = new Map([
  ["x86-64", "x86_64"],
  ["amd64", "x86_64"],
  ["arm64", "aarch64"],
]);

/** Takes an architecture, or a triple that starts with one. */
export function parseTarget(text: string): Target | undefined {
  const [, first = "", rest] =
    /^(x86-64|\w+)((?:-[\w.]{1,24}){0,3})$/.exec(text.toLowerCase()) ?? [];
  const name = ALIASES.get(first) ?? first;
  if (!Object.hasOwn(ARCHITECTURES, name)) return undefined;
  const architecture = name as Architecture;
  return { architecture, triple: rest ? name + rest : ARCHITECTURES[architecture].triple };
}

export const NATIVE = parseTarget(process.arch === "arm64" ? "aarch64" : "x86_64") as Target;

export function isNative({ architecture, triple }: Target): boolean {
  return architecture === NATIVE.architecture && /-linux(-gnu)?$/.test(triple);
}
