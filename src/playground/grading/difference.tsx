// Why a test failed. The judge's words for a difference are set out as two lines to compare.

import type { JSX } from "preact";
import type { TestResult } from "../../client/index.ts";
import { sharedEnds } from "../shared-ends.ts";
import { Written } from "../verdicts.tsx";

const EXCERPT = String.raw`(?:\.\.\.)?"(?:[^"\\]|\\.)*"(?:\.\.\.)?|the end of the output|no space`;
/** As src/judge/difference.ts writes it. The second and third lines give the whole line. */
const DIFFERENCE = new RegExp(
  String.raw`^line (\d+): expected (${EXCERPT}), found (${EXCERPT})(?:\n  expected: (.*)\n  found: +(.*))?$`,
);

function Side({ kind, text, other }: { kind: string; text: string; other: string }): JSX.Element {
  const pieces = (whole: string): string[] => whole.match(/\\(?:u\{\w+\}|x..|.)|./gu) ?? [];
  const own = pieces(text);
  const { start, end } = sharedEnds(own, pieces(other));
  return (
    <div class={kind}>
      <span>{kind}</span>
      <code>
        {own.slice(0, start).join("")}
        <mark>{own.slice(start, own.length - end).join("")}</mark>
        {own.slice(own.length - end).join("")}
      </code>
    </div>
  );
}

function Message({ message }: { readonly message: string }): JSX.Element {
  const [, line, wanted = "", given = "", expected = wanted, found = given] =
    DIFFERENCE.exec(message) ?? [];
  if (!line) return <Written kind="message" text={message} />;
  return (
    <>
      <h3>The first difference, in line {line}</h3>
      <div class="difference">
        <Side kind="expected" text={expected} other={found} />
        <Side kind="found" text={found} other={expected} />
      </div>
    </>
  );
}

export function Explanation({ test }: { test: TestResult }): JSX.Element {
  const streams = Object.entries({ input: test.stdin, output: test.stdout, errors: test.stderr });
  return (
    <div class="explanation">
      {test.message && <Message message={test.message} />}
      {test.hidden && (
        <p class="hint">This test is hidden, so its input and output are not shown.</p>
      )}
      <div class="beside">
        {streams.map(
          ([name, text]) =>
            text && (
              <div key={name}>
                <h3>{name}</h3>
                <Written kind={name} text={text} />
              </div>
            ),
        )}
      </div>
    </div>
  );
}
