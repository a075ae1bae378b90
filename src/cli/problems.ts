// `kiln problems`.

import { zipSync } from "fflate";
import { readProblem, withoutWrapper } from "../judge/packages/read-problem.ts";
import { oneLine } from "../judge/reports/sheet.ts";
import { columns } from "../judge/reports/table.ts";
import { PROBLEM_NAME } from "../store/problems.ts";
import { usageError } from "./failure.ts";
import { describe, nameOf, readProblemFiles } from "./problem-files.ts";
import { connect } from "./remote.ts";

/** They have no bearing on a verdict, and may be large. */
const STATEMENTS = /^(problem_statement|statement|solution|attachments)\/(?!.*\.(h|in|ans|out)$)/;

function checkName(name: string): void {
  if (PROBLEM_NAME.test(name)) return;
  throw usageError(
    `a problem's name is up to 64 letters, digits, dots, dashes and underscores, and not ${name}`,
  );
}

export async function addProblem(url: string, path: string, name = nameOf(path)): Promise<void> {
  checkName(name);
  const tree = withoutWrapper(await readProblemFiles(path));
  const { format } = readProblem(tree);
  const needed = [...tree.files].filter(([file]) => format === "plain" || !STATEMENTS.test(file));
  const zip = zipSync(Object.fromEntries(needed.map(([file, content]) => [file, content.read()])));
  const answer = await connect(url).putProblem(name, zip);
  describe(name, answer, answer.notes);
  console.log(`Uploaded ${name}, as revision ${answer.revision.slice(0, 12)}.`);
}

export async function listProblems(url: string): Promise<void> {
  const all = await connect(url).problems();
  const rows = all.map(({ name, title = "", tests, limits, uploadedAt }) => ({
    cells: [
      name,
      oneLine(title),
      `${tests}`,
      `${limits.cpuMs} ms`,
      `${limits.memoryMiB} MiB`,
      uploadedAt.slice(0, 10),
    ],
  }));
  if (all.length === 0) console.error("There are no problems.");
  else
    process.stdout.write(
      columns([{ cells: ["Name", "Title", "Tests", "CPU", "Memory", "Uploaded"] }, ...rows], false),
    );
}

export async function removeProblem(url: string, name: string): Promise<void> {
  checkName(name);
  await connect(url).deleteProblem(name);
  console.error(`Removed ${name}.`);
}
