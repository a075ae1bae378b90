// The pane that shows what the source compiles to.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { LanguageInfo } from "../../client/index.ts";
import { Editor } from "../editor/editor.tsx";
import { Icon } from "../icons.tsx";
import type { Answer, ViewProps } from "../session.ts";
import { Empty, Failure, Menu, Pane, Select, Tabs, Timing } from "../widgets.tsx";
import { FlowGraph } from "./graph.tsx";
import { type Lines, type Linking, sourceLineOf } from "./linking.ts";
import {
  type CodeState,
  EMIT_TITLES,
  type Emit,
  emitsOf,
  isNative,
  LISTING_TITLES,
} from "./state.ts";

export interface Output {
  readonly emit: Emit;
  readonly lines: Lines;
  readonly text: string;
}

interface Props extends Omit<ViewProps<CodeState>, "replace"> {
  readonly language: LanguageInfo;
  readonly shown: Emit | "graph";
  readonly answer: Answer<{ readonly output: Output | undefined }>;
  /** The last that there was. */
  readonly output: Output | undefined;
  readonly linking: Linking;
}

type Tab = readonly [value: string, title: string];

const IR_TAB: Tab = ["ir", EMIT_TITLES.ir];
const ASM_TAB: Tab = ["asm", EMIT_TITLES.asm];
const GRAPH_TAB: Tab = ["graph", "Flow graph"];

function OutputText(props: { output: Output; linking: Linking; isStale: boolean }): JSX.Element {
  const { emit, text, lines } = props.output;
  const { targets, classOfOutput, point } = props.linking;
  const [opening] = useState(() => {
    // Generated source starts with helpers, which are not what the reader came for.
    const first = isNative(emit) ? 0 : lines.findIndex(sourceLineOf);
    return { outdated: targets.output, target: { line: Math.max(first, 1), isAtTop: true } };
  });
  return (
    <Editor
      label="Output"
      text={text}
      language={emit}
      isStale={props.isStale}
      classOfLine={classOfOutput}
      target={targets.output === opening.outdated ? opening.target : targets.output}
      onPoint={(line = 0, by) => point(sourceLineOf(lines[line - 1]), by, "output")}
    />
  );
}

export function OutputPane({
  state,
  change,
  language,
  shown,
  answer,
  output,
  linking,
}: Props): JSX.Element {
  const fresh = answer.value?.output;

  const generated = emitsOf(language).filter((emit) => !isNative(emit));
  const isGenerated = generated.some((emit) => emit === shown);
  const tabs = language.emits.includes("ir") ? [IR_TAB, ASM_TAB, GRAPH_TAB] : [ASM_TAB];
  if (generated[0]) tabs.push([isGenerated ? shown : generated[0], "Generated"]);
  const choose = (chosen: string): void => change({ output: chosen });

  const on = state.shows.split(" ");
  const switches = Object.entries(LISTING_TITLES).map(([name, title]) => {
    const isOn = on.includes(name);
    const others = on.filter((each) => each !== name);
    return {
      title,
      isOn,
      choose: () => change({ shows: (isOn ? others : [...others, name]).join(" ") }),
    };
  });

  const tools = (
    <>
      <Tabs label="Output" value={shown} options={tabs} onChange={choose} />
      <span class="end">
        {isGenerated ? (
          <Select
            label="Generated language"
            value={shown}
            options={generated.map((emit) => [emit, EMIT_TITLES[emit]])}
            onChange={choose}
          />
        ) : (
          <>
            <Select
              label="Optimisation"
              value={state.optimize}
              options={["0", "1", "2", "3"].map((level) => [level, `-O${level}`])}
              onChange={(optimize) => change({ optimize })}
            />
            <Select
              label="Target"
              value={language.targets.includes(state.target) ? state.target : ""}
              options={[["", "native"], ...language.targets.map((each) => [each, each] as const)]}
              onChange={(target) => change({ target })}
            />
            {shown !== "graph" && (
              <Menu label="What is shown" isAtEnd items={switches}>
                <Icon name="filter" />
              </Menu>
            )}
          </>
        )}
      </span>
    </>
  );

  const content = (): JSX.Element => {
    if (!output || (shown === "graph" && output.emit !== "ir"))
      return (
        <Empty>
          {answer.isPending ? "Compiling…" : "The output appears once the source compiles."}
        </Empty>
      );
    if (shown === "graph") {
      const onName = (drawn: string): void => change({ drawn });
      return (
        <FlowGraph
          lines={output.lines}
          linking={linking}
          isStale={!fresh}
          name={state.drawn}
          onName={onName}
        />
      );
    }
    return <OutputText key={output.emit} output={output} linking={linking} isStale={!fresh} />;
  };

  return (
    <Pane label="Output" tools={tools} isBusy={answer.isPending}>
      <Failure answer={answer} />
      {content()}
      <Timing answer={answer} />
    </Pane>
  );
}
