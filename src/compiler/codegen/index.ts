// `kiln/codegen`: everything that a back end needs.

export { llvm } from "../backends/llvm/index.ts";
export type * as ir from "../ir/nodes.ts";
export { type Handlers, type Walker, type WalkOptions, walk } from "../ir/walk.ts";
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
export { braces, type Doc, doc, flat, indent, join, type Printed } from "./doc.ts";
export { type GenerateOptions, generate, plain, type TraceEntry } from "./generate.ts";
