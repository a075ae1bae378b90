// Checks the types of a request's options. The API's schemas have done so for a request over HTTP,
// but a worker takes its jobs from Redis.

import { LISTING_DEFAULTS } from "../compiler/listing/listing.ts";
import { LIMITS, RequestError } from "./refusal.ts";

type Test = (value: unknown) => boolean;
type Rule = readonly [test: Test, expected: string];

const isBoolean: Test = (value) => typeof value === "boolean";

function isTextOf(longest: number): Test {
  return (value) => typeof value === "string" && value.length <= longest;
}

function isTableOf(test: (value: unknown, key: string) => boolean): Test {
  return (table) =>
    typeof table === "object" &&
    table !== null &&
    !Array.isArray(table) &&
    Object.entries(table).every(([key, value]) => test(value, key));
}

const TEXT: Rule = [(value) => typeof value === "string", "a string"];
const BOOLEAN: Rule = [isBoolean, "true or false"];
const isFlag = isTextOf(LIMITS.flagLength);

const RULES = Object.entries<Rule>({
  language: TEXT,
  emit: TEXT,
  target: TEXT,
  entry: TEXT,
  lenient: BOOLEAN,
  isInspector: BOOLEAN,
  optimize: [(value) => [0, 1, 2, 3].includes(value as number), "0, 1, 2 or 3"],
  flags: [
    (value) => Array.isArray(value) && value.length <= LIMITS.flags && value.every(isFlag),
    `at most ${LIMITS.flags} strings of up to ${LIMITS.flagLength} characters`,
  ],
  templates: [
    isTableOf(isTextOf(LIMITS.templateLength)),
    `an object of strings of up to ${LIMITS.templateLength} characters`,
  ],
  backendFlags: [isTableOf(TEXT[0]), "an object of strings"],
  listing: [
    isTableOf((value, key) =>
      key === "explorerMain"
        ? TEXT[0](value)
        : Object.hasOwn(LISTING_DEFAULTS, key) && (value === undefined || isBoolean(value)),
    ),
    `an object that sets some of ${Object.keys(LISTING_DEFAULTS).join(", ")} to true or false`,
  ],
});

export function checkTypes(options: unknown): void {
  if (typeof options !== "object" || options === null)
    throw new RequestError("the options must be an object");
  for (const [name, [test, expected]] of RULES) {
    const value = (options as Record<string, unknown>)[name];
    if (value !== undefined && !test(value))
      throw new RequestError(`\`${name}\` must be ${expected}`);
  }
}
