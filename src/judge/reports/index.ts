// Invariant: in every format a student's text, and a student's name, stay text.

import { csvReport, gradescopeReport, jsonReport } from "./data.ts";
import type { Format } from "./formats.ts";
import { githubReport } from "./github.ts";
import { htmlReport } from "./html.ts";
import { junitReport } from "./junit.ts";
import type { Sheet } from "./sheet.ts";
import { tableReport } from "./table.ts";

export const REPORTS: Readonly<Record<Format, (sheet: Sheet, hasColor?: boolean) => string>> = {
  table: tableReport,
  json: jsonReport,
  junit: junitReport,
  gradescope: gradescopeReport,
  github: githubReport,
  csv: csvReport,
  html: htmlReport,
};
