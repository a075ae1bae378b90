// One page that needs no other file, and runs no script.

import { plural } from "../../compiler/source/wording.ts";
import type { Grade, TestResult, Verdict } from "../results.ts";
import {
  detailsOf,
  type Entry,
  escapeMarkup,
  inWords,
  outOf,
  reasonFor,
  remarksOn,
  type Sheet,
  tallyOf,
} from "./sheet.ts";

const STYLE = `
:root { color-scheme: light dark; --good: #1a7f37; --bad: #cf222e; --slow: #9a6700; --ours: #8250df; --line: #8884; }
@media (prefers-color-scheme: dark) { :root { --good: #3fb950; --bad: #ff7b72; --slow: #d29922; --ours: #bc8cff; } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h1 { margin-bottom: 0; overflow-wrap: anywhere; }
details { border-top: 1px solid var(--line); }
summary { display: grid; grid-template-columns: 14rem 8rem 6rem 1fr; gap: 1rem; padding: .4rem 0; cursor: pointer; align-items: center; overflow-wrap: anywhere; }
summary:hover { background: #8881; }
@media (max-width: 44rem) { summary { grid-template-columns: 1fr 1fr; } }
table { border-collapse: collapse; margin: .5rem 0 1.5rem; width: 100%; }
th, td { padding: .2rem 1rem .2rem 0; text-align: left; vertical-align: top; white-space: nowrap; }
td:last-child { width: 100%; }
pre { margin: 0; font-size: 13px; white-space: pre-wrap; overflow-wrap: anywhere; }
i { display: inline-block; width: .6rem; height: .9rem; margin-right: 2px; border-radius: 2px; background: currentColor; }
.accepted { color: var(--good); } .skipped { color: #888; } .judge_error { color: var(--ours); }
.wrong_answer, .runtime_error, .compile_error { color: var(--bad); }
.time_limit, .memory_limit, .output_limit { color: var(--slow); }`;

function verdictOf(verdict: Verdict): string {
  return `<span class="${escapeMarkup(verdict)}">${escapeMarkup(inWords(verdict))}</span>`;
}

function row(cells: readonly string[], tag = "td"): string {
  return `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>\n`;
}

function testRow(test: TestResult): string {
  const measured =
    test.verdict === "skipped"
      ? ["", ""]
      : [`${test.cpuMs} ms`, `${(test.memoryKiB / 1024).toFixed(1)} MiB`];
  return row([
    escapeMarkup(test.name),
    verdictOf(test.verdict),
    outOf(test),
    ...measured,
    `<pre>${escapeMarkup(detailsOf(test))}</pre>`,
  ]);
}

function tables({ tests, groups }: Grade): string {
  if (tests.every(({ verdict }) => verdict === "skipped")) return "";
  const table = (heading: readonly string[], rows: readonly string[]): string =>
    rows.length > 0 ? `<table>${row(heading, "th")}${rows.join("")}</table>` : "";
  const groupRows = groups.map((group) =>
    row([escapeMarkup(group.name), verdictOf(group.verdict), outOf(group)]),
  );
  return (
    table(["Test", "Verdict", "Score", "CPU", "Memory", "Details"], tests.map(testRow)) +
    table(["Group", "Verdict", "Score"], groupRows)
  );
}

function section({ name, grade }: Entry, isOpen: boolean): string {
  const marks = grade.tests.map(
    (test) =>
      `<i class="${escapeMarkup(test.verdict)}" title="${escapeMarkup(`${test.name}: ${inWords(test.verdict)}`)}"></i>`,
  );
  const heading = `<b>${escapeMarkup(name)}</b>${verdictOf(grade.verdict)}<span>${outOf(grade)}</span><span>${marks.join("")}</span>`;
  return `<details${isOpen ? " open" : ""}><summary title="${escapeMarkup(reasonFor(grade))}">${heading}</summary>
<pre>${escapeMarkup(remarksOn(grade))}</pre>${tables(grade)}</details>\n`;
}

export function htmlReport({ problem, entries, isClass }: Sheet): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeMarkup(problem)}</title>
<style>${STYLE}
</style>
<h1>${escapeMarkup(problem)}</h1>
<p>${isClass ? `${plural(entries.length, "submission")}: ${tallyOf(entries)}` : ""}</p>
${entries.map((entry) => section(entry, !isClass)).join("")}</html>
`;
}
