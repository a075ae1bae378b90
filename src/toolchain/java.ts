// The two things about Java that a script cannot tell: what a source must be called, and which
// class starts the program.

import type { SharedFile } from "../sandbox/staging.ts";

const TOKEN =
  /\/\/.*|\/\*[^]*?(?:\*\/|$)|"(?:\\.|[^"\\\n])*"?|'\\?.'|[{}]|\bpublic\s+(?:(?:final|abstract)\s+){0,2}(?:class|interface|enum|record)\s+([\p{L}\p{N}_$]{1,200})/gu;

/** A public class must be in a file of its name, which a student's `alice.java` is not. */
export function publicClassOf(text: string): string | undefined {
  let depth = 0;
  for (const [word, name] of text.matchAll(TOKEN)) {
    if (name && depth === 0) return name;
    depth += word === "{" ? 1 : word === "}" ? -1 : 0;
  }
  return undefined;
}

/** Of the classes that have a `main`, one from `source` comes first, and then one of its name. */
export function mainClassOf(classes: readonly SharedFile[], source: string): string | undefined {
  const file = source.slice(source.lastIndexOf("/") + 1);
  const ranked = classes.flatMap(({ name, content }) => {
    const { texts, methods } = readClass(content.read());
    // From Java 25 on, `main` need take no arguments.
    const rank = ["main([Ljava/lang/String;)V", "main()V"].findIndex((each) =>
      methods.includes(each),
    );
    const isNamesake = `/${name}`.endsWith(`/${file.replace(/java$/, "class")}`);
    return rank < 0
      ? []
      : { name, rank: 4 * rank + 2 * Number(!texts.includes(file)) + Number(!isNamesake) };
  });
  return ranked.sort((a, b) => a.rank - b.rank)[0]?.name.replace(/\.class$/, "");
}

/** The size of each kind of constant other than text, by its tag (JVM specification, section 4.4). */
const CONSTANT_BYTES = [0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2];
const TEXT = 1;

function readClass(bytes: Buffer): { texts: string[]; methods: string[] } {
  let at = 8;
  const next = (size: number): number => bytes.readUIntBE((at += size) - size, size);
  const skip = (size: number): void => void (at += size);
  const texts: string[] = [];
  for (let index = 1, count = next(2); index < count; index++) {
    const tag = next(1);
    const size = tag === TEXT ? next(2) : (CONSTANT_BYTES[tag] ?? 0);
    if (tag === TEXT) texts[index] = bytes.toString("utf8", at, at + size);
    // A long or a double takes two places.
    else if (size === 8) index++;
    skip(size);
  }
  skip(6);
  skip(2 * next(2));
  const members = (): string[] =>
    Array.from({ length: next(2) }, () => {
      const [, name, type] = [next(2), next(2), next(2)];
      for (let attributes = next(2); attributes > 0; attributes--) {
        skip(2);
        skip(next(4));
      }
      return `${texts[name]}${texts[type]}`;
    });
  const [, methods] = [members(), members()];
  return { texts, methods };
}
