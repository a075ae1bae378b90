// The Grading view: a problem, a solution, and its verdicts.

import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import {
  type GradeResult,
  KilnError,
  type ProblemSummary,
  type TestResult,
} from "../../client/index.ts";
import { plural } from "../../compiler/source/wording.ts";
import { SourceEditor } from "../editor/source-editor.tsx";
import { programIn, requireAtMost } from "../files.ts";
import { type Question, useAnswer, useErrand, useSession, type ViewProps } from "../session.ts";
import { Empty, FileButton, GoButton, Notice, Pane, Select, Split } from "../widgets.tsx";
import { Workspace } from "../workspace.tsx";
import { PRACTICE } from "./practice.ts";
import { Results } from "./results.tsx";

/** An empty `problem` is the one for practice. */
export const GRADING_DEFAULTS = { problem: "", language: "c", source: PRACTICE.solution };
type State = typeof GRADING_DEFAULTS;

interface Submission {
  readonly state: State;
  readonly total: number;
  readonly question: Question<GradeResult>;
}

const ZIP = /\.(zip|kpp)$/i;
const MAX_ZIP_BYTES = 64 * 2 ** 20;

function problemNameOf({ name }: File): string {
  const plain = name.replace(ZIP, "").replace(/[^\w.-]+/g, "-");
  return plain.replace(/^[_.-]+|-+$/g, "").slice(0, 64) || "problem";
}

function factsOf({
  tests,
  hiddenTests,
  limits,
  interactive,
  checker,
  languages,
}: ProblemSummary): string {
  return [
    plural(tests, "test") + (hiddenTests > 0 ? `, ${hiddenTests} hidden` : ""),
    `${limits.cpuMs} ms`,
    `${limits.memoryMiB} MiB`,
    interactive ? "interactive" : `checked by ${checker}`,
    ...(languages ? [`only ${languages.join(", ")}`] : []),
  ].join(" · ");
}

export function GradingView({ state, change, replace }: ViewProps<State>): JSX.Element {
  const session = useSession();
  const { kiln, languages, askForKey, notify } = session;
  const errand = useErrand();
  const [uploads, setUploads] = useState({ running: 0, done: 0 });
  const [refusal, setRefusal] = useState<string>();
  const listed = useAnswer(
    useMemo(() => (signal: AbortSignal) => kiln.problems({ signal }), [kiln, uploads.done]),
    "opening",
  );
  const problems = listed.value ?? [];
  const problem = problems.find(({ name }) => name === state.problem);
  const isPractice = state.problem === "";

  const [submission, setSubmission] = useState<Submission>();
  // A link, or going back, may have chosen another problem.
  useLayoutEffect(() => setSubmission(undefined), [state.problem]);
  const [arrived, setArrived] = useState<readonly TestResult[]>([]);
  const graded = useAnswer(submission?.question, "click");
  const result = graded.isPending ? undefined : graded.value;
  const isOfSource =
    submission?.state.source === state.source && submission.state.language === state.language;

  const submit = (): void => {
    if (!isPractice && !problem) return;
    const { language, source } = state;
    const against = problem ? { problem: problem.name } : { tests: PRACTICE.tests };
    const question: Question<GradeResult> = (signal) => {
      const onTest = (test: TestResult): void => {
        if (!signal.aborted) setArrived((before) => [...before, test]);
      };
      return kiln.grade({ language, source, ...against }, { signal, onTest });
    };
    setArrived([]);
    setRefusal(undefined);
    setSubmission({ state, total: problem?.tests ?? PRACTICE.tests.length, question });
  };
  const choose = (name: string): void => {
    setSubmission(undefined);
    setRefusal(undefined);
    change({ problem: name });
  };

  const upload = async (file: File): Promise<void> => {
    requireAtMost(file, MAX_ZIP_BYTES);
    const name = problemNameOf(file);
    const isTaken = (await kiln.problems()).some((each) => each.name === name);
    if (isTaken && !confirm(`Replace the problem “${name}” for everyone on this server?`)) return;
    setUploads((now) => ({ ...now, running: now.running + 1 }));
    try {
      await kiln.putProblem(name, new Uint8Array(await file.arrayBuffer()));
      choose(name);
      notify(`Uploaded as “${name}”`);
    } catch (error) {
      if (!(error instanceof KilnError)) throw error;
      if (error.status === 401 || error.status === 403) askForKey(error.message);
      setRefusal(`${file.name} was not uploaded: ${error.message}`);
    } finally {
      setUploads(({ running, done }) => ({ running: running - 1, done: done + 1 }));
    }
  };
  const onFile = (file: File): void =>
    errand(
      ZIP.test(file.name) ? upload(file) : programIn(file, session, state.language).then(replace),
    );

  const solutionTools = (
    <>
      <Select
        label="Language"
        value={state.language}
        options={languages.flatMap(({ id, name }) => (id === "bgn" ? [] : [[id, name] as const]))}
        onChange={(language) => change({ language })}
      />
      <span class="end">
        <FileButton label="Open a solution" onFile={onFile} />
        <GoButton isDisabled={!isPractice && !problem} onClick={submit}>
          Submit
        </GoButton>
      </span>
    </>
  );
  const problemTools = (
    <>
      <Select
        label="Problem"
        value={state.problem}
        options={[
          ["", PRACTICE.title],
          ...problems.map(
            ({ name, title }) =>
              [
                name,
                title && title.toLowerCase() !== name ? `${title} (${name})` : (title ?? name),
              ] as const,
          ),
        ]}
        onChange={choose}
      />
      <span class="end">
        <FileButton accept=".zip,.kpp" onFile={(file) => errand(upload(file))}>
          {uploads.running > 0 ? "Checking…" : "Upload a problem"}
        </FileButton>
      </span>
    </>
  );
  const isMissing = !isPractice && !problem && listed.value && !listed.isPending;
  const trouble = refusal ?? (graded.isPending ? undefined : graded.error) ?? listed.error;

  return (
    <Workspace dropHint="Drop a solution, or a problem as a zip" onFile={onFile} onGo={submit}>
      <Split direction="across" share={45}>
        <Pane label="Solution" tools={solutionTools}>
          <SourceEditor
            label="Solution"
            text={state.source}
            language={state.language}
            onChange={(source) => change({ source })}
            diagnostics={result?.diagnostics}
          />
        </Pane>
        <Pane
          label="Verdicts"
          tools={problemTools}
          isBusy={graded.isPending || uploads.running > 0}
        >
          {(isPractice || problem) && (
            <p class="statement">{problem ? factsOf(problem) : PRACTICE.statement}</p>
          )}
          {problem?.notes?.map((note) => (
            <p class="statement">{note}</p>
          ))}
          {isMissing && <Notice>This server has no problem called “{state.problem}”.</Notice>}
          {trouble && <Notice>{trouble}</Notice>}
          {submission && (graded.isPending || result) ? (
            <Results
              tests={result?.tests ?? arrived}
              total={submission.total}
              result={result}
              isStale={!isOfSource}
            />
          ) : (
            <Empty>Submit the solution, and each test's verdict appears here as it ends.</Empty>
          )}
        </Pane>
      </Split>
    </Workspace>
  );
}
