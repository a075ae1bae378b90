// `kiln verify`.

import { plural } from "../compiler/source/wording.ts";
import { type Finding, verify } from "../judge/references.ts";
import { inert, inWords, oneLine, outOf } from "../judge/reports/sheet.ts";
import { columns, quoted } from "../judge/reports/table.ts";
import { EXIT, usageError } from "./failure.ts";
import { hasColor } from "./files.ts";
import { locally } from "./local.ts";
import { openProblem } from "./problem-files.ts";
import { Progress } from "./progress.ts";

const COLOR_OF = { ok: "accepted", failed: "wrong_answer", skipped: "skipped" } as const;

export async function verifyCommand(path: string): Promise<void> {
  const findings = await locally(true, async (local) => {
    const problem = await openProblem(local, path, "afresh", true);
    const { references = [] } = problem;
    if (references.length === 0)
      throw usageError("the problem has no solutions; put one in submissions/accepted/");
    const progress = new Progress(references.length);
    const found: Finding[] = [];
    for (const reference of references) {
      found.push(await verify(local.judge, problem, reference, local.signal));
      progress.advance();
    }
    progress.close();
    return found;
  });

  const rows = findings.map(({ name, status, grade }) => ({
    verdict: COLOR_OF[status],
    cells: [
      oneLine(name),
      status,
      ...(grade
        ? [
            inWords(grade.verdict),
            outOf(grade),
            `${Math.max(...grade.tests.map(({ cpuMs }) => cpuMs))} ms`,
          ]
        : []),
    ],
  }));
  console.log(
    columns(
      [{ cells: ["Solution", "Result", "Verdict", "Score", "Slowest"] }, ...rows],
      hasColor(),
    ),
  );
  for (const { name, status, detail } of findings)
    if (detail) console.log(`${oneLine(name)}: ${status}\n${quoted(inert(detail))}`);
  const count = (status: Finding["status"]): number =>
    findings.filter((each) => each.status === status).length;
  console.log(
    `${plural(findings.length, "solution")}: ${count("ok")} ok, ${count("failed")} failed, ${count("skipped")} skipped`,
  );
  // With every solution skipped, nothing was verified.
  if (count("failed") > 0 || count("ok") === 0) process.exitCode = EXIT.programFailed;
}
