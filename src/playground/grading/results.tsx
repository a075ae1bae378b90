// The verdicts of a submission, as they arrive.

import type { JSX } from "preact";
import type { GradeResult, TestResult } from "../../client/index.ts";
import { Badge, toneOf, Usage } from "../verdicts.tsx";
import { Notice } from "../widgets.tsx";
import { Explanation } from "./difference.tsx";

interface Props {
  readonly tests: readonly TestResult[];
  readonly total: number;
  /** Absent while it is being judged. */
  readonly result: GradeResult | undefined;
  readonly isStale: boolean;
}

const hasFailed = ({ verdict }: TestResult): boolean =>
  verdict !== "accepted" && verdict !== "skipped";

function scoreOf({ score, maxScore }: Pick<GradeResult, "score" | "maxScore">): string {
  return [score, maxScore].map((points) => Number(points.toFixed(2))).join(" / ");
}

function titleOf({ group, name }: TestResult): string {
  return group && !name.startsWith(`${group}/`) ? `${group}/${name}` : name;
}

export function Results({ tests, total, result, isStale }: Props): JSX.Element {
  const opened = tests.find((test) => hasFailed(test) && !test.hidden);
  const waiting = result ? 0 : Math.max(total - tests.length, 0);
  return (
    <div class={isStale ? "results stale" : "results"}>
      <div class="total" role="status">
        {result ? (
          <>
            <Badge verdict={result.verdict} />
            <b>{scoreOf(result)}</b>
          </>
        ) : (
          <span class="hint">
            {tests.length === 0 ? "Compiling…" : `Judged ${tests.length} of ${total} tests…`}
          </span>
        )}
      </div>
      <div class="strip" aria-hidden="true">
        {tests.map(({ verdict }) => (
          <i class={toneOf(verdict)} />
        ))}
        {Array.from({ length: waiting }, () => (
          <i />
        ))}
      </div>
      {result?.message && <Notice>{result.message}</Notice>}
      {result?.verdict === "compile_error" && (
        <p class="hint">The errors are listed under the solution.</p>
      )}
      {!!result?.groups.length && (
        <p class="groups">
          {result.groups.map((group) => (
            <span class={toneOf(group.verdict)}>
              {group.name} <b>{scoreOf(group)}</b>
            </span>
          ))}
        </p>
      )}
      <ol aria-label="Tests">
        {tests.map((test) => {
          const row = (
            <>
              <span class="name">
                {titleOf(test)} {test.hidden && <small>hidden</small>}
              </span>
              {test.verdict !== "skipped" && <Usage {...test} />}
              <Badge verdict={test.verdict} />
            </>
          );
          return (
            <li key={titleOf(test)}>
              {hasFailed(test) || test.message ? (
                <details open={test === opened}>
                  <summary class="test">{row}</summary>
                  <Explanation test={test} />
                </details>
              ) : (
                <div class="test">{row}</div>
              )}
            </li>
          );
        })}
      </ol>
    </div>
  );
}
