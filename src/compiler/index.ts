// `kiln/compiler`: Kiln's own compilers as a library.

export {
  type Compiled,
  type CompileOptions,
  check,
  compile,
  type SourceText,
} from "./compile.ts";
export { type Diagnostic, type Result, renderDiagnostics } from "./source/diagnostic.ts";
