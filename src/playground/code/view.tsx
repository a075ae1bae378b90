// The Code view: a source, what it compiles to, and what it prints.

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Kiln, LanguageInfo, Listing, RunResult } from "../../client/index.ts";
import { SourceEditor } from "../editor/source-editor.tsx";
import { programIn, saveAs } from "../files.ts";
import { formatsIn } from "../formats/definition.ts";
import { Icon } from "../icons.tsx";
import {
  type Question,
  useAnswer,
  useErrand,
  useLastGood,
  useSession,
  type ViewProps,
} from "../session.ts";
import { FileButton, Menu, Notice, Pane, Select, Split } from "../widgets.tsx";
import { Workspace } from "../workspace.tsx";
import { EXAMPLES } from "./examples.ts";
import { useLinking } from "./linking.ts";
import { OutputPane } from "./output.tsx";
import { RunPane } from "./run.tsx";
import {
  type CodeState,
  compileBodyOf,
  EMIT_TITLES,
  type Emit,
  emitsOf,
  listingOf,
  outputOf,
  programOf,
  takesFlags,
  withExample,
  withLanguage,
} from "./state.ts";

async function compile(
  kiln: Kiln,
  body: Parameters<Kiln["compile"]>[0] & { emit: Emit },
  signal: AbortSignal,
) {
  const { emit, listing } = body;
  const { diagnostics, artifact } = await kiln.compile(body, { signal });
  if (artifact?.text === undefined) return { diagnostics, output: undefined };
  if (!listing) return { diagnostics, output: { emit, lines: [], text: artifact.text } };
  const { lines } = JSON.parse(artifact.text) as Listing;
  return { diagnostics, output: { emit, lines, text: lines.map(({ text }) => text).join("\n") } };
}

async function download(
  kiln: Kiln,
  state: CodeState,
  language: LanguageInfo,
  emit: Emit,
): Promise<void> {
  const needsEntry = language.id === "bgn" && emit === "executable";
  const entry = needsEntry ? formatsIn(state.source)[0] : undefined;
  const { artifact, diagnostics } = await kiln.compile({
    ...compileBodyOf(state, language, emit),
    entry,
  });
  if (!artifact) throw new Error(`It does not compile: ${diagnostics[0]?.message}`);
  saveAs(artifact.name, await kiln.artifact(artifact.sha256));
}

export function CodeView({ state, change, replace }: ViewProps<CodeState>): JSX.Element {
  const session = useSession();
  const { kiln, languages } = session;
  const errand = useErrand();
  const language = languages.find(({ id }) => id === state.language);
  const shown = language && outputOf(state.output, language);

  const body = language &&
    shown && {
      ...compileBodyOf(state, language, shown === "graph" ? "ir" : shown),
      listing: listingOf(state, shown),
    };
  const compiled = useAnswer(
    useMemo(
      () => body && ((signal: AbortSignal) => compile(kiln, body, signal)),
      [kiln, JSON.stringify(body)],
    ),
    "typing",
  );
  // While the source is broken the last output stays, and so do its colours unless lines have moved.
  const fresh = compiled.value?.output;
  const lineCount = state.source.split("\n").length;
  const good = useLastGood(useMemo(() => fresh && { output: fresh, lineCount }, [fresh]));
  const isLinked = shown && (fresh ?? good?.lineCount === lineCount);
  const linking = useLinking(isLinked ? good?.output.lines : undefined);

  const [run, setRun] = useState<{ state: CodeState; question: Question<RunResult> }>();
  const ran = useAnswer(run?.question, "click");
  const isRunOfSource = run?.state.source === state.source && run.state.language === state.language;
  const onRun =
    state.language === "bgn"
      ? undefined
      : (): void => {
          const sent = { ...programOf(state), stdin: state.stdin };
          setRun({ state, question: (signal) => kiln.run(sent, { signal }) });
        };
  // A run also links, so it can find errors that compiling does not.
  const ofRun = isRunOfSource && !ran.isPending ? ran.value?.diagnostics : undefined;
  const diagnostics = ofRun?.length ? ofRun : compiled.value?.diagnostics;

  const load = (next: Partial<CodeState>): void => {
    setRun(undefined);
    replace(next);
  };
  const switchTo = (id: string): void => {
    setRun(undefined);
    change(withLanguage(state, id));
  };
  const onFile = (file: File): void => errand(programIn(file, session, state.language).then(load));
  const examples = EXAMPLES.flatMap((example) => {
    const note = languages.find(({ id }) => id === example.language)?.name;
    return note ? { title: example.title, note, choose: () => load(withExample(example)) } : [];
  });
  const downloads = (language ? emitsOf(language) : []).map((emit) => ({
    title: EMIT_TITLES[emit],
    choose: () => language && errand(download(kiln, state, language, emit)),
  }));

  const tools = (
    <>
      <Select
        label="Language"
        value={state.language}
        options={languages.map(({ id, name }) => [id, name])}
        onChange={switchTo}
      />
      <Menu items={examples}>Examples</Menu>
      {takesFlags(state.language) && (
        <input
          class="flags"
          aria-label="Compiler flags"
          placeholder="Flags, such as -Wall"
          spellcheck={false}
          value={state.flags}
          onInput={({ currentTarget }) => change({ flags: currentTarget.value })}
        />
      )}
      <span class="end">
        <FileButton label="Open a file" onFile={onFile} />
        {downloads.length > 0 && (
          <Menu label="Download" isAtEnd items={downloads}>
            <Icon name="download" />
          </Menu>
        )}
      </span>
    </>
  );
  const runPane = (
    <RunPane
      stdin={state.stdin}
      onStdin={(stdin) => change({ stdin })}
      onRun={onRun}
      answer={ran}
      isStale={run !== undefined && !(isRunOfSource && run.state.stdin === state.stdin)}
    />
  );
  // The languages are not known at first, and a script has no output.
  const outputPane = !language ? (
    <div class="pane" />
  ) : (
    shown && (
      <OutputPane
        {...{ state, change, language, shown, linking }}
        answer={compiled}
        output={good?.output}
      />
    )
  );
  const sourcePane = (
    <Pane label="Source" tools={tools}>
      {!language && languages.length > 0 && (
        <Notice>This server does not have the language “{state.language}”.</Notice>
      )}
      <SourceEditor
        label="Source"
        text={state.source}
        language={state.language}
        onChange={(source) => change({ source })}
        diagnostics={diagnostics}
        classOfLine={linking.classOf}
        target={linking.targets.source}
        onPoint={(line, by) => linking.point(line, by, "source")}
      />
    </Pane>
  );

  return (
    <Workspace dropHint="Drop a source file" onFile={onFile} onGo={() => onRun?.()}>
      <Split direction="across" share={45}>
        <Split direction="down" share={66}>
          {sourcePane}
          {outputPane && runPane}
        </Split>
        {outputPane ?? runPane}
      </Split>
    </Workspace>
  );
}
