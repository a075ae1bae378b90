// The Formats view: a definition and its diagram, beside some data that is read with it.

import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Editor } from "../editor/editor.tsx";
import { SourceEditor } from "../editor/source-editor.tsx";
import { requireAtMost, sizeOf, textOf } from "../files.ts";
import { useAnswer, useErrand, useLastGood, useSession, type ViewProps } from "../session.ts";
import { Empty, Failure, FileButton, Menu, Notice, Pane, Select, Split } from "../widgets.tsx";
import { Workspace } from "../workspace.tsx";
import { formatsIn } from "./definition.ts";
import { EXAMPLES, FIRST_EXAMPLE } from "./examples.ts";
import { fromHexText, toHexText } from "./hex-text.ts";
import { Inspector } from "./inspector.tsx";

export const FORMATS_DEFAULTS = { source: FIRST_EXAMPLE.source, entry: "", hex: FIRST_EXAMPLE.hex };

/** In base64 this is within the limit on a request. */
const MAX_FILE_BYTES = 40 * 2 ** 20;
/** A larger file is kept out of the link. */
const MAX_LINKED_BYTES = 16 * 1024;
const NO_BYTES = new Uint8Array();

interface Data {
  readonly bytes?: Uint8Array<ArrayBuffer>;
  readonly fault?: string;
}

function parsed(hex: string): Data {
  try {
    return { bytes: fromHexText(hex) };
  } catch (error) {
    return { fault: (error as Error).message };
  }
}

export function FormatsView({
  state,
  change,
  replace,
}: ViewProps<typeof FORMATS_DEFAULTS>): JSX.Element {
  const { source, hex } = state;
  const { kiln, languages, notify } = useSession();
  const errand = useErrand();
  const formats = useMemo(() => formatsIn(source), [source]);
  const entry = formats.includes(state.entry) ? state.entry : formats[0];
  const isReady = languages.length > 0;

  const drawing = useAnswer(
    useMemo(
      () =>
        isReady
          ? (signal: AbortSignal) =>
              kiln.compile({ language: "bgn", source, emit: "ascii" }, { signal })
          : undefined,
      [kiln, source, isReady],
    ),
    "typing",
  );
  const diagram = useLastGood(drawing.value?.artifact?.text);
  // The diagram follows the cursor from one definition to the next.
  const [followed, setFollowed] = useState<string>();
  const follow = (line: number): void => {
    const above = source.split("\n", line).map((text) => /^(?:format|enum) +(\w+)/.exec(text)?.[1]);
    setFollowed(above.findLast(Boolean));
  };
  const heading = useMemo(() => {
    const name = followed ?? entry;
    const index =
      diagram?.split("\n").findIndex((text) => text.replace(/ \(.*/, "") === name) ?? -1;
    return index < 0 ? undefined : { line: index + 1, isAtTop: true };
  }, [followed, entry, diagram === undefined]);

  const [file, setFile] = useState<{ name: string; hex: string; bytes: Uint8Array<ArrayBuffer> }>();
  const [isEditing, setEditing] = useState(false);
  const opened = file?.hex === hex ? file : undefined;
  const data = useMemo(() => parsed(hex), [hex]);
  const bytes = useLastGood(opened?.bytes ?? data.bytes) ?? NO_BYTES;

  const open = async (chosen: File): Promise<void> => {
    if (/\.bgn$/i.test(chosen.name)) return replace({ source: await textOf(chosen) });
    requireAtMost(chosen, MAX_FILE_BYTES);
    const content = new Uint8Array(await chosen.arrayBuffer());
    const text = content.length > MAX_LINKED_BYTES ? "" : toHexText(content);
    setFile({ name: chosen.name, hex: text, bytes: content });
    setEditing(false);
    replace({ hex: text });
  };
  const onHex = (text: string): void => {
    setFile(undefined);
    change({ hex: text });
  };
  const onFile = (chosen: File): void => errand(open(chosen));
  const onPaste = (text: string): void => {
    const { fault } = parsed(text);
    if (fault) notify(fault);
    else replace({ hex: text });
  };

  const examples = EXAMPLES.map(({ title, note, ...example }) => ({
    title,
    note,
    choose() {
      setFollowed(undefined);
      replace({ ...example, entry: "" });
    },
  }));
  const definitionTools = (
    <>
      <h2>Definition</h2>
      <Menu items={examples}>Examples</Menu>
    </>
  );
  const byteTools = (
    <>
      <FileButton onFile={onFile}>Open a file</FileButton>
      <button aria-pressed={isEditing} onClick={() => setEditing(!isEditing)}>
        Paste hex
      </button>
      <span class="timing">
        {[
          opened?.name,
          sizeOf(bytes.length),
          opened && !hex && bytes.length > 0 && "too large for a link",
        ]
          .filter(Boolean)
          .join(" · ")}
      </span>
    </>
  );

  return (
    <Workspace
      dropHint="Drop a file to decode, or a .bgn definition"
      onFile={onFile}
      onPaste={onPaste}
    >
      <Split direction="across" share={45}>
        <Split direction="down" share={56}>
          <Pane label="Definition" tools={definitionTools}>
            <SourceEditor
              label="Definition"
              text={source}
              language="bgn"
              onChange={(text) => change({ source: text })}
              diagnostics={drawing.value?.diagnostics}
              onPoint={(line, by) => by === "cursor" && follow(line ?? 1)}
            />
          </Pane>
          <Pane label="Diagram" tools={<h2>Diagram</h2>} isBusy={drawing.isPending}>
            <Failure answer={drawing} />
            {diagram ? (
              <Editor
                label="Diagram"
                text={diagram}
                language="ascii"
                target={heading}
                isStale={!drawing.value?.artifact}
              />
            ) : (
              <Empty>{drawing.isPending ? "Drawing…" : "Each format is drawn here."}</Empty>
            )}
          </Pane>
        </Split>
        <Inspector
          source={source}
          entry={isReady ? entry : undefined}
          bytes={bytes}
          byteTools={byteTools}
          entryTools={
            <Select
              label="Format"
              value={entry ?? ""}
              options={formats.map((name) => [name, name])}
              onChange={(name) => change({ entry: name })}
            />
          }
        >
          {isEditing && <HexText hex={hex} onChange={onHex} />}
          {data.fault && <Notice>{data.fault}</Notice>}
        </Inspector>
      </Split>
    </Workspace>
  );
}

function HexText({ hex, onChange }: { hex: string; onChange: (hex: string) => void }): JSX.Element {
  const area = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    area.current?.focus();
    area.current?.select();
  }, []);
  return (
    <textarea
      ref={area}
      class="hex-text"
      aria-label="Hex"
      placeholder="89 50 4e 47 …, or the output of xxd"
      spellcheck={false}
      value={hex}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
  );
}
