// Parses a file and those that it imports.

import { Reporter } from "../source/diagnostic.ts";
import { SourceFile } from "../source/source-file.ts";
import { didYouMean, quote } from "../source/wording.ts";
import * as ast from "./ast.ts";
import { MAX_CHAIN } from "./fault.ts";
import type { Module } from "./model.ts";
import { parse } from "./parser.ts";
import { Scope } from "./scope.ts";

/** Joins a path to the folder of the file that names it. `..` may climb above the start. */
export function resolvePath(from: string, path: string): string {
  const parts: string[] = [];
  for (const part of (path.startsWith("/") ? path : from.replace(/[^/]*$/, "") + path).split(
    /[/\\]/,
  )) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== "." && (part !== "" || parts.length === 0)) parts.push(part);
  }
  return parts.join("/");
}

export function importsIn(statements: ast.Block, from: string): { node: ast.Call; path: string }[] {
  const found: { node: ast.Call; path: string }[] = [];
  const note = (node: ast.AnyNode): void => {
    const [arg, extra] =
      node.kind === "Call" && ast.specialPath(node.callee) === "config.import" ? node.args : [];
    if (node.kind === "Call" && arg?.kind === "String" && !extra)
      found.push({ node, path: resolvePath(from, new TextDecoder().decode(arg.bytes)) });
  };
  ast.each(statements, note, true);
  return found;
}

/** Gives each module after those that it imports, so the root is last. */
export function loadModules(root: string, texts: ReadonlyMap<string, string>): Module[] {
  const loaded = new Map<string, Module>();
  const open = new Set<string>();
  const load = (name: string, text: string): Module => {
    const reporter = new Reporter(new SourceFile(name, text));
    const module = {
      reporter,
      statements: parse(reporter),
      imports: new Map(),
      isRoot: name === root,
    } as Module;
    Object.assign(module, { scope: new Scope(module) });
    open.add(name);
    for (const { node: at, path } of text.includes("import")
      ? importsIn(module.statements, name)
      : []) {
      const found = texts.get(path);
      if (found === undefined) {
        const help =
          didYouMean(path, texts.keys()) ?? "a path is relative to the file that imports it";
        reporter.report({
          code: "missing-import",
          message: `there is no file ${quote(path)}`,
          at,
          help,
        });
      } else if (open.has(path)) {
        reporter.report({
          code: "import-cycle",
          message: `${quote(path)} imports itself, by way of this import`,
          at,
        });
      } else if (open.size > MAX_CHAIN) {
        reporter.report({
          code: "too-deep",
          message: `imports are nested more than ${MAX_CHAIN} deep`,
          at,
        });
      } else module.imports.set(at, loaded.get(path) ?? load(path, found));
    }
    open.delete(name);
    loaded.set(name, module);
    return module;
  };
  load(root, texts.get(root) ?? "");
  return [...loaded.values()];
}
