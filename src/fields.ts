// Reads a YAML file that a person wrote, with messages that name the file and the key.

import { parse } from "yaml";
import { didYouMean, quote } from "./compiler/source/wording.ts";

type Fail = (message: string) => never;

export class Fields {
  readonly #values: Readonly<Record<string, unknown>>;
  readonly #place: string;
  readonly #fail: Fail;
  readonly #asked = new Set<string>();

  /** Every scalar is read as text, so that `007` and `1.10` stay as they were typed. */
  static parse(file: string, content: Uint8Array, fail: Fail): Fields {
    let value: unknown;
    try {
      const options = {
        schema: "failsafe",
        uniqueKeys: false,
        merge: true,
        logLevel: "error",
      } as const;
      value = parse(new TextDecoder().decode(content), options);
    } catch (error) {
      fail(`${file} is not valid YAML: ${(error as Error).message.replace(/:?\n[^]*/, "")}`);
    }
    return new Fields(value, `${file}: `, fail);
  }

  constructor(value: unknown, place: string, fail: Fail) {
    this.#place = place;
    this.#fail = fail;
    const isTable = value instanceof Object && !Array.isArray(value);
    if (!isTable && !isEmpty(value))
      fail(`${place.replace(/(: |\.)$/, "")} must hold \`key: value\` pairs`);
    this.#values = isTable ? (value as Record<string, unknown>) : {};
  }

  get keys(): string[] {
    return Object.keys(this.#values);
  }

  refuse(key: string, rule: string): never {
    return this.#fail(`${this.#place}${key} ${rule}`);
  }

  raw(key: string): unknown {
    this.#asked.add(key);
    const value = Object.hasOwn(this.#values, key) ? this.#values[key] : undefined;
    return isEmpty(value) ? undefined : value;
  }

  text(key: string): string | undefined {
    const value = this.raw(key);
    return value === undefined || typeof value === "string"
      ? value
      : this.refuse(key, "must be text");
  }

  oneOf<const T extends string>(key: string, choices: readonly T[]): T | undefined {
    const text = this.text(key)?.toLowerCase();
    if (text === undefined || choices.includes(text as T)) return text as T | undefined;
    return this.refuse(key, `must be one of ${choices.join(", ")}, not ${quote(text)}`);
  }

  number(key: string, least = 0): number | undefined {
    const text = this.text(key);
    if (text === undefined) return undefined;
    const value = Number(text);
    if (Number.isFinite(value) && value >= least) return value;
    return this.refuse(key, `must be a number of at least ${least}, not ${quote(text)}`);
  }

  flag(key: string): boolean | undefined {
    const word = this.oneOf(key, ["true", "false", "yes", "no", "on", "off"]);
    return word && ["true", "yes", "on"].includes(word);
  }

  /** A list, or words with spaces between them. */
  words(key: string): string[] | undefined {
    const value = this.raw(key);
    if (value === undefined) return undefined;
    if (typeof value === "string") return value.match(/\S+/g) ?? [];
    const isList = Array.isArray(value) && value.every((each) => typeof each === "string");
    return isList ? value : this.refuse(key, "must be a list of words");
  }

  section(key: string): Fields {
    return new Fields(this.raw(key), `${this.#place}${key}.`, this.#fail);
  }

  /** The keys that nobody has asked for, each with its place. */
  unasked(): string[] {
    return this.keys.filter((key) => !this.#asked.has(key)).map((key) => this.#place + key);
  }

  /** For Kiln's own files, where an unknown key is a slip that would otherwise go unnoticed. */
  refuseUnasked(): void {
    const key = this.keys.find((each) => !this.#asked.has(each));
    if (key === undefined) return;
    this.refuse(
      key,
      `is unknown; ${didYouMean(key, this.#asked) ?? `use ${[...this.#asked].join(", ")}`}`,
    );
  }
}

function isEmpty(value: unknown): boolean {
  return value === undefined || value === null || ["", "~", "null"].includes(value as string);
}
