// The operator's file of languages. An entry adds a language, or changes fields of a built-in one.

import { readFileSync } from "node:fs";
import { Fields } from "../fields.ts";
import { SettingsError } from "../settings.ts";
import { type Language, Languages } from "./languages.ts";

function fail(message: string): never {
  throw new SettingsError(message);
}

export function withLanguageFile(builtIn: readonly Language[], file: string): Languages {
  let content: Buffer;
  try {
    content = readFileSync(file);
  } catch (error) {
    fail(`cannot read KILN_LANGUAGES: ${(error as Error).message}`);
  }
  const entries = Fields.parse(file, content, fail);
  const table = new Map(builtIn.map((language) => [language.id, language]));
  for (const id of entries.keys) {
    if (!/^[a-z][a-z\d+_-]{0,39}$/.test(id))
      entries.refuse(id, "is no id; use lower-case letters, digits and -");
    const changes = readEntry(entries.section(id));
    const language = {
      id,
      title: id,
      toolName: id,
      ...table.get(id),
      ...changes,
      isOperators: true,
    } as Language;
    const isComplete =
      language.extensions?.length && language.find && (language.build || language.run);
    if (!language.dialect && language.id !== "bgn" && !isComplete)
      entries.refuse(id, "needs `extensions`, `find`, and `build` or `run`");
    table.set(id, language);
  }
  return new Languages([...table.values()]);
}

function readEntry(fields: Fields): Partial<Language> {
  const pattern = (key: string, flags: string): RegExp | undefined => {
    const source = fields.text(key);
    try {
      return source === undefined ? undefined : new RegExp(source, flags);
    } catch (error) {
      return fields.refuse(key, `is wrong: ${(error as Error).message}`);
    }
  };
  const entry = {
    ...Object.fromEntries(
      [
        "title",
        "toolName",
        "find",
        "prepare",
        "build",
        "check",
        "run",
        "environment",
        "sample",
      ].map((key) => [key, fields.text(key)]),
    ),
    extensions: fields.words("extensions")?.map((each) => each.toLowerCase().replace(/^\.?/, ".")),
    aliases: fields.words("aliases"),
    messages: pattern("messages", "gm"),
    entry: pattern("entry", "m"),
    outOfMemory: pattern("outOfMemory", "m"),
    readsFiles: pattern("readsFiles", "m"),
    extraMemoryMiB: fields.number("extraMemoryMiB"),
    extraThreads: fields.number("extraThreads"),
    timeMultiplier: fields.number("timeMultiplier", 0.1),
  };
  fields.refuseUnasked();
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined));
}
