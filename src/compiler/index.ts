// `kiln/compiler`: Kiln's own compilers as a library.

export { type CheckOptions, checkFormats, importsOf } from "./bgn/check.ts";
export { compileFormats, type FormatOptions } from "./bgn/compile.ts";
export {
  type Compiled,
  type CompileOptions,
  check,
  compile,
  type SourceText,
} from "./compile.ts";
export { type Diagnostic, type Result, renderDiagnostics } from "./source/diagnostic.ts";
