// `kiln/codegen`: everything that a back end needs.

export { ascii } from "../backends/ascii.ts";
export { c } from "../backends/c/index.ts";
export { cpp } from "../backends/cpp/index.ts";
export { llvm } from "../backends/llvm/index.ts";
export { python } from "../backends/python/index.ts";
export { structured } from "../backends/structured.ts";
export { javascript, typescript } from "../backends/typescript/index.ts";
export { zig } from "../backends/zig/index.ts";
export type * as ir from "../ir/nodes.ts";
export { structure } from "../ir/passes/structure.ts";
export { type Handlers, type Walker, type WalkOptions, walk } from "../ir/walk.ts";
export { describeSize } from "../source/wording.ts";
export {
  type AnyBackend,
  type Backend,
  type Context,
  defineBackend,
  type Hook,
  type Hooks,
  pass,
  type Templates,
} from "./backend.ts";
export { braces, type Doc, doc, fitted, flat, indent, join, type Printed } from "./doc.ts";
export { type GenerateOptions, generate, plain, type TraceEntry } from "./generate.ts";
