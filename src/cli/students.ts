// Finds and reads submissions: one from its files, or a class from a folder.

import * as fs from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { SUBMISSION_BOUNDS, submittedIn } from "../judge/packages/submitted.ts";
import { inNaturalOrder, isLitter, isZip, readTree, TreeError } from "../judge/packages/tree.ts";
import type { InputFile } from "../sandbox/staging.ts";
import { readSettings } from "../settings.ts";
import { loadLanguages } from "../toolchain/language-table.ts";
import { stemOf } from "../toolchain/languages.ts";
import { usageError } from "./failure.ts";
import { baseOf, readInputs, reasonOf } from "./files.ts";

export interface Student {
  readonly name: string;
  /** Throws a TreeError if the files are no submission. */
  readonly read: () => Promise<{ files: InputFile[]; folder: string }>;
}

export function oneStudent(paths: readonly string[], language: string | undefined): Student {
  const [first = ""] = paths;
  const isBundle =
    paths.length === 1 &&
    (isZip(first) || fs.statSync(first, { throwIfNoEntry: false })?.isDirectory());
  if (isBundle) {
    if (!fs.existsSync(first)) throw usageError(`cannot read ${first}: no such file or directory`);
    return { name: basename(first), read: () => readSubmission(first) };
  }
  const base = baseOf(paths);
  const read = async (): ReturnType<Student["read"]> => {
    const languages = await loadLanguages(readSettings().languagesFile);
    return {
      files: await readInputs(paths, base, language, languages),
      folder: relative(".", base),
    };
  };
  return { name: basename(first), read };
}

export function studentsIn(folder: string): Student[] {
  let entries: fs.Dirent[];
  try {
    entries = fs
      .readdirSync(folder, { withFileTypes: true })
      .filter(
        ({ name }) => !isLitter(name.replace(/^-+/, "")) && !/^readme(\.md|\.txt)?$/i.test(name),
      );
  } catch (error) {
    throw usageError(`cannot read the class ${folder}: ${reasonOf(error)}`);
  }
  if (entries.length === 0) throw usageError(`there is no submission in ${folder}`);
  const shortName = (entry: fs.Dirent): string =>
    entry.isDirectory() ? entry.name : stemOf(entry.name);
  const counts = new Map<string, number>();
  for (const name of entries.map(shortName)) counts.set(name, (counts.get(name) ?? 0) + 1);
  const students = entries.map((entry): Student => {
    const read = async (): ReturnType<Student["read"]> => {
      // It could lead to the answers, or to another student's work.
      if (entry.isSymbolicLink()) throw new TreeError("it is a link, which is not followed");
      if (!fs.existsSync(join(folder, entry.name)))
        throw new Error("its name is not UTF-8; rename it");
      return readSubmission(join(folder, entry.name));
    };
    // Two submissions of one student each keep their row.
    return { name: counts.get(shortName(entry)) === 1 ? shortName(entry) : entry.name, read };
  });
  return students.sort((a, b) => inNaturalOrder(a.name, b.name));
}

async function readSubmission(path: string): ReturnType<Student["read"]> {
  const tree = await readTree(path, SUBMISSION_BOUNDS);
  const [lone] = isZip(path) || fs.statSync(path).isDirectory() ? [] : tree.files.values();
  // Here the file's name is the student's, and need not be one that a compiler can take.
  const name = basename(path).replace(/^[-@]|[\p{Cc}\\]/gu, "_");
  if (lone)
    return { files: [{ name, content: lone.read() }], folder: relative(".", dirname(path)) };
  const { files, folder } = await submittedIn(tree);
  if (files.length === 0) throw new TreeError("it holds no source file");
  return { files, folder: relative(".", join(path, folder)) };
}
