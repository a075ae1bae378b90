// A folder of `NAME.in` with `NAME.ans` or `NAME.out`. Its subfolders are groups.

import { posix } from "node:path";
import { type CheckerSource, type Group, type Problem, plainGroup, type Test } from "../problem.ts";
import { type Case, outline, type Package, refuse } from "./package.ts";
import { inNaturalOrder } from "./tree.ts";

const SAMPLE = /(^|\/)(([Ss]ample|SAMPLE|[Ee]xample)s?(?![a-z])|[Pp]ublic[-_]?\d*(\/|$))/;
const SECRET = /secret|hidden|private/i;
const NOT_TESTS = /^(include|submissions)\//;

export function readPlain(pack: Package): Problem {
  const isNamed = pack.settings.raw("checker") ?? pack.settings.raw("interactor");
  const [checker, interactor] = isNamed
    ? []
    : [
        lyingAround(pack, /(^|\/)(check|checker|chk)\.|^output_validators?\//i),
        lyingAround(pack, /(^|\/)interactor\./i),
      ];
  const isInteractive = Boolean(interactor ?? pack.settings.raw("interactor"));
  const cases = pack.cases((path) => !NOT_TESTS.test(path), !isInteractive);
  const groupOf = (folder: string, inside: readonly Case[]): Group => {
    const entries = [...outline(inside, folder)].sort(([a], [b]) => inNaturalOrder(a, b));
    const members = entries.map(([name, entry]) =>
      Array.isArray(entry) ? groupOf(posix.join(folder, name.slice(0, -1)), entry) : testOf(entry),
    );
    return plainGroup(folder, members);
  };
  return {
    format: "plain",
    root: groupOf("", cases),
    limits: {},
    checker,
    interactor,
    notes: pack.notes,
  };
}

function testOf({ path, input, answer }: Case): Test {
  return {
    name: path,
    input,
    answer,
    isHidden: SECRET.test(path) || !SAMPLE.test(path),
    points: 1,
    comparison: { type: "tokens" },
  };
}

/** To pass over a checker would change verdicts, and exit status 0 means opposite things to the two protocols. */
function lyingAround(pack: Package, name: RegExp): CheckerSource | undefined {
  const found = pack
    .filesIn("")
    .find(
      (file) =>
        name.test(file.name) &&
        !NOT_TESTS.test(file.name) &&
        /\.(c|cc|cpp|cxx|py|java|js|go|rs)$/i.test(file.name),
    );
  if (!found) return undefined;
  if (found.content.read().includes("testlib.h")) return { protocol: "testlib", files: [found] };
  return refuse(
    `${found.name} looks like a checker; name it and its protocol in kiln.yaml, as \`checker: {type: kattis, files: [${found.name}]}\``,
  );
}
