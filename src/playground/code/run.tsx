// The pane that runs the program.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { RunResult } from "../../client/index.ts";
import type { Answer } from "../session.ts";
import { Badge, Usage, Written } from "../verdicts.tsx";
import { Failure, GoButton, Pane } from "../widgets.tsx";

interface Props {
  readonly stdin: string;
  readonly onStdin: (stdin: string) => void;
  readonly onRun: (() => void) | undefined;
  readonly answer: Answer<RunResult>;
  /** The program or its input has changed since. */
  readonly isStale: boolean;
}

function Streams({ verdict, stdout, stderr, message, exitCode }: RunResult): JSX.Element {
  const ending = exitCode ? `It exited with the status ${exitCode}.` : message;
  const silence = verdict === "compile_error" ? "It does not compile." : "It printed nothing.";
  return (
    <>
      {stdout && <Written kind="stdout" text={stdout} />}
      {stderr && <Written kind="stderr" text={stderr} />}
      {(ending ?? !(stdout || stderr)) && <p class="hint">{ending ?? silence}</p>}
    </>
  );
}

export function RunPane({ stdin, onStdin, onRun, answer, isStale }: Props): JSX.Element {
  const { value: result, isPending } = answer;
  const log = useRef<HTMLDivElement>(null);
  // Why a run failed comes after all that it printed.
  useLayoutEffect(() => {
    log.current?.scrollTo(0, result?.verdict === "accepted" ? 0 : log.current.scrollHeight);
  }, [result]);
  const tools = (
    <>
      <GoButton isDisabled={!onRun} onClick={() => onRun?.()}>
        Run
      </GoButton>
      <span class={isStale || isPending ? "outcome stale" : "outcome"} role="status">
        {result && <Badge verdict={result.verdict} />}
        {result && result.verdict !== "compile_error" && <Usage {...result} />}
      </span>
    </>
  );
  return (
    <Pane label="Run" tools={tools} isBusy={isPending}>
      <Failure answer={answer} />
      <div class="console">
        <label>
          <h2>stdin</h2>
          <textarea
            spellcheck={false}
            placeholder="What the program reads"
            value={stdin}
            onInput={({ currentTarget }) => onStdin(currentTarget.value)}
          />
        </label>
        <div>
          <h2>stdout</h2>
          <div
            class={isStale ? "streams stale" : "streams"}
            ref={log}
            role="log"
            aria-label="What it printed"
            tabIndex={0}
          >
            {result ? (
              <Streams {...result} />
            ) : (
              <p class="hint">
                {onRun
                  ? "Run it in a sandbox to see what it prints."
                  : "A definition is not run. Try it on a file under Formats."}
              </p>
            )}
          </div>
        </div>
      </div>
    </Pane>
  );
}
