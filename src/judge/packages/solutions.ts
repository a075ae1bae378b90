// The solutions in submissions/, and the verdicts that their folders promise.

import type { Fields } from "../../fields.ts";
import type { SharedFile } from "../../sandbox/staging.ts";
import type { Problem, Reference } from "../problem.ts";
import type { Verdict } from "../results.ts";
import { matcherOf } from "./glob.ts";
import type { Package } from "./package.ts";

/** The format counts running out of memory, or of room for output, as a run-time error. */
const CODES: Readonly<Record<string, readonly Verdict[]>> = {
  AC: ["accepted"],
  WA: ["wrong_answer"],
  TLE: ["time_limit"],
  RTE: ["runtime_error", "memory_limit", "output_limit"],
};
const ANY = "AC WA TLE RTE";

type Promised = readonly [permitted: string, required: string];

const FOLDERS: Readonly<Record<string, Promised>> = {
  accepted: ["AC", "AC"],
  wrong_answer: ["AC WA", "WA"],
  time_limit_exceeded: ["AC TLE", "TLE"],
  run_time_error: ["AC RTE", "RTE"],
  rejected: [ANY, "WA TLE RTE"],
  brute_force: ["AC TLE RTE", "TLE RTE"],
  partially_accepted: [ANY, "AC"],
};
const LEGACY_FOLDERS: typeof FOLDERS = {
  ...FOLDERS,
  time_limit_exceeded: ["AC WA TLE", "TLE"],
  run_time_error: [ANY, "RTE"],
};

function obstacleTo(files: readonly SharedFile[], rules: readonly Fields[]): string | undefined {
  if (rules.some((each) => each.raw("entrypoint"))) return "`entrypoint` is not supported";
  const isPython2 = ({ name, content }: SharedFile): boolean =>
    name.endsWith(".py") && /^#!.*python2/.test(content.read().toString("latin1", 0, 99));
  return files.some(isPython2) ? "Python 2 is not installed" : undefined;
}

export function readSolutions(pack: Package, format: Problem["format"]): Reference[] {
  const promises = pack.yaml("submissions/submissions.yaml");
  const folders = new Map(Object.entries(format === "2025-09" ? FOLDERS : LEGACY_FOLDERS));
  const names = new Set(
    pack.filesIn("submissions").flatMap(({ name }) => /^([^/]+)\//.exec(name)?.[1] ?? []),
  );
  return [...names].sort().flatMap((folder) =>
    [...pack.programsIn(`submissions/${folder}`)].flatMap(([program, files]): Reference | [] => {
      const name = `${folder}/${program}`;
      if (/\.(md|txt)$|^README/i.test(program)) return [];
      const rules = promises.keys
        .filter((pattern) => matcherOf(pattern).test(name))
        .map((pattern) => promises.section(pattern));
      const promised = folders.get(folder);
      if (!promised && rules.length === 0) {
        pack.notes.push(`skipped submissions/${name}, whose folder names no verdict`);
        return [];
      }
      const verdicts = (key: string, usual = ANY): Verdict[] => {
        const rule = rules.findLast((each) => each.raw(key));
        const codes = rule?.words(key) ?? usual.split(" ");
        return codes.flatMap(
          (code) => CODES[code.toUpperCase()] ?? rule?.refuse(key, `must be from ${ANY}`) ?? [],
        );
      };
      const permitted = verdicts("permitted", promised?.[0]);
      const [least, most = least] =
        rules
          .findLast((each) => each.raw("score"))
          ?.words("score")
          ?.map(Number) ?? [];
      const isPartial = folder === "partially_accepted";
      const isExcused = rules.some((each) => each.text("use_for_time_limit") === "false");
      return {
        name,
        files,
        obstacle: obstacleTo(files, rules),
        permitted,
        required: verdicts("required", promised?.[1]),
        score:
          least !== undefined && most !== undefined
            ? [least, most]
            : isPartial
              ? "partial"
              : undefined,
        isJudgedAsWhole: format === "legacy" && folder === "accepted",
        setsTimeLimit: !isExcused && permitted.join() === "accepted",
      };
    }),
  );
}
