// A problem's files while they are being read, with what has been skipped so far.

import { isUtf8 } from "node:buffer";
import { Fields } from "../../fields.ts";
import { type Shared, type SharedFile, share } from "../../sandbox/staging.ts";
import { ProblemError } from "../problem.ts";
import type { Tree } from "./tree.ts";

export function refuse(message: string): never {
  throw new ProblemError(message);
}

export function languageName(typed: string): string {
  return typed.toLowerCase().replace("c++", "cpp").replace(/,$/, "");
}

export interface Case {
  /** Its path without an extension. */
  readonly path: string;
  readonly input: Shared;
  readonly answer: Shared;
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key) ?? [];
  list.push(item);
  lists.set(key, list);
}

export class Package {
  readonly files: Tree["files"];
  readonly notes: string[] = [];
  /** Kiln's own settings, from kiln.yaml. */
  readonly settings: Fields;
  readonly #folders = new Map<string, SharedFile[]>();
  readonly #isVerbatim: boolean;

  constructor({ files }: Tree) {
    this.files = files;
    for (const [path, content] of files) {
      for (const start of [0, ...Array.from(path.matchAll(/\//g), ({ index }) => index + 1)]) {
        append(this.#folders, path.slice(0, Math.max(0, start - 1)), {
          name: path.slice(start),
          content,
        });
      }
    }
    this.settings = this.yaml(files.has("kiln.yml") ? "kiln.yml" : "kiln.yaml");
    this.#isVerbatim = this.settings.flag("verbatim") ?? false;
  }

  /** A file that is missing has no keys. */
  yaml(path: string): Fields {
    const content = this.files.get(path)?.read();
    return content ? Fields.parse(path, content, refuse) : new Fields({}, `${path}: `, refuse);
  }

  text(path: string): string | undefined {
    const bytes = this.files.get(path)?.read();
    return bytes && new TextDecoder().decode(bytes).replaceAll("\r\n", "\n").trim();
  }

  filesIn(folder: string): readonly SharedFile[] {
    return this.#folders.get(folder) ?? [];
  }

  /** Each file or folder in `folder` is one program. */
  programsIn(folder: string): Map<string, SharedFile[]> {
    const programs = new Map<string, SharedFile[]>();
    for (const { name, content } of this.filesIn(folder)) {
      const [top = "", ...rest] = name.split("/");
      append(programs, top, { name: rest.join("/") || top, content });
    }
    return programs;
  }

  noteUnknownKeys(...sections: readonly Fields[]): void {
    for (const key of sections.flatMap((fields) => fields.unasked()))
      this.notes.push(`skipped the unknown key ${key}`);
  }

  /** Pairs each `NAME.in` whose path `isWanted` with `NAME.ans` or `NAME.out`. */
  cases(isWanted: (path: string) => boolean, needsAnswers: boolean): Case[] {
    const byStem = new Map<string, string[]>();
    for (const path of this.files.keys()) {
      const stem = /^(.*)\.(in|ans|out)$/i.exec(path)?.[1];
      // On the systems where people mix letter cases, they name the same file.
      if (stem && isWanted(path) && !path.includes(".files/"))
        append(byStem, stem.toLowerCase(), path);
    }
    return [...byStem.values()].flatMap((paths) => {
      const inputs = paths.filter((path) => /\.in$/i.test(path));
      if (inputs.length === 0) this.notes.push(`skipped ${paths[0]}, which has no .in file`);
      return inputs.map((input) => {
        const path = input.slice(0, -3);
        const own = inputs.length > 1 ? paths.filter((each) => each.startsWith(path)) : paths;
        const answer =
          own.find((each) => /\.ans$/i.test(each)) ?? own.find((each) => /\.out$/i.test(each));
        if (!answer && needsAnswers) refuse(`${input} has no answer; add ${path}.ans`);
        return {
          path,
          input: this.#testData(input),
          answer: answer ? this.#testData(answer) : share(Buffer.alloc(0), ""),
        };
      });
    });
  }

  /** Text is given to programs as Linux has it, however it was saved. */
  #testData(path: string): Shared {
    const raw = this.files.get(path) as Shared;
    if (this.#isVerbatim) return raw;
    const read = (): Buffer => {
      const bytes = raw.read();
      const start = bytes.toString("hex", 0, 4);
      if (/^(fffe..00|feff00)/.test(start))
        refuse(
          `${path} is saved as UTF-16; save it as UTF-8, or set \`verbatim: true\` in kiln.yaml`,
        );
      const hasMark = start.startsWith("efbbbf");
      if ((!hasMark && !bytes.includes("\r\n")) || bytes.includes(0) || !isUtf8(bytes))
        return bytes;
      return Buffer.from(
        bytes.toString("latin1", hasMark ? 3 : 0).replaceAll("\r\n", "\n"),
        "latin1",
      );
    };
    return { key: `text ${raw.key}`, size: raw.size, read };
  }
}

/** Sorts paths into the folders that they are directly in, and lists each folder's subfolders. */
export function outline<T extends { readonly path: string }>(
  items: readonly T[],
  folder: string,
): Map<string, T | T[]> {
  const entries = new Map<string, T | T[]>();
  for (const item of items) {
    const [name = "", ...rest] = item.path.slice(folder ? folder.length + 1 : 0).split("/");
    const known = entries.get(`${name}/`) as T[] | undefined;
    if (rest.length === 0) entries.set(name, item);
    else if (known) known.push(item);
    else entries.set(`${name}/`, [item]);
  }
  return entries;
}
