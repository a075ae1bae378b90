// Where a program starts: at a `main`, or else at its top-level expressions.

import * as make from "../ir/build.ts";
import type * as ir from "../ir/nodes.ts";
import { I64 } from "../ir/types.ts";
import { type ForeignSymbols, type Linkable, TOP_LEVEL } from "./lower.ts";

/** `foreign` is present for an executable, which alone must have an entry point. */
export function chooseEntry(files: readonly Linkable[], foreign: ForeignSymbols | undefined): void {
  const [main] = definitionsOf("main", files);
  const scripts = definitionsOf(TOP_LEVEL, files);
  const hasMain = main !== undefined || foreign?.defined.includes("main");
  scripts.forEach(({ program, reporter, declared: at }, index) => {
    if (index > 0) at.linkage = "private";
    else if (foreign?.needed.includes(TOP_LEVEL)) return;
    if (hasMain) {
      const message = "top-level expressions are not run, because the program has a `main`";
      reporter.report({ severity: "warning", code: "top-level-not-run", message, at });
    } else if (index > 0) {
      const message = "another file has top-level expressions too, so their order is unclear";
      reporter.report({ code: "several-entry-points", message, at, help: "write a `main`" });
    } else {
      const extern = program.functions.findIndex(({ name }) => name === "main");
      program.functions[extern < 0 ? program.functions.length : extern] = mainCalling(at);
    }
  });

  if (!foreign) return;
  if (main && (main.declared.parameters.length > 0 || main.declared.result !== I64)) {
    const message = "`main` takes no parameters, and its result is `i64`";
    main.reporter.report({ code: "bad-main", message, at: main.declared });
  }
  if (hasMain || scripts.length > 0) return;
  files[0]?.reporter.report({
    code: "no-entry-point",
    message: "an executable needs a `main` or top-level expressions",
    at: { start: 0, end: 0 },
    help: "write `def main() ...`, or add a C or C++ file that has a `main`",
  });
}

function definitionsOf(name: string, files: readonly Linkable[]) {
  return files.flatMap((file) => {
    const declared = file.program.functions.find((each) => each.name === name);
    return declared?.linkage === "exported" ? [{ ...file, declared }] : [];
  });
}

function mainCalling(callee: ir.FunctionDeclaration): ir.FunctionDeclaration {
  const { start, end } = callee;
  const call: ir.Call = { kind: "Call", type: callee.result, start, end, callee, args: [] };
  return {
    ...make.declareFunction({ name: "main", start, end }, "fallback", [], I64),
    body: make.block([make.evaluate(call)], make.int(0n, call), call),
  };
}
