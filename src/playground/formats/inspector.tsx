// The right half of the Formats view: the fields of the data, and its bytes.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { describeSize, plural } from "../../compiler/source/wording.ts";
import { base64Of } from "../files.ts";
import { useAnswer, useLastGood, useSession } from "../session.ts";
import { Empty, Failure, Notice, Pane, Split, Timing } from "../widgets.tsx";
import { type Field, faultyByte, fieldsOf, ownersOf } from "./fields.ts";
import { HexView } from "./hex.tsx";
import { hexOf } from "./hex-text.ts";
import { FieldTree } from "./tree.tsx";

interface Props {
  readonly source: string;
  readonly entry: string | undefined;
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly entryTools: ComponentChildren;
  readonly byteTools: ComponentChildren;
  /** Comes above the bytes. */
  readonly children: ComponentChildren;
}

/** With a path, a field was chosen; without, a byte. */
interface Cursor {
  readonly byte: number;
  readonly path?: string | undefined;
}

const NO_FIELDS = fieldsOf([]);

function placeOf(byte: number): string {
  return `byte ${byte} (0x${hexOf(byte)})`;
}

function statusOf(field: Field | undefined, cursor: Cursor | undefined): string {
  if (!cursor) return "Click a byte or a field";
  if (!field || field.isGap) return placeOf(cursor.byte);
  return `${field.span.path} · ${describeSize(field.span.bitLength)} at ${placeOf(field.start)}`;
}

export function Inspector({
  source,
  entry,
  bytes,
  entryTools,
  byteTools,
  children,
}: Props): JSX.Element {
  const { kiln } = useSession();
  const [around, setAround] = useState(0);
  const [cursor, setCursor] = useState<Cursor>();
  const [hovered, onHover] = useState<Field>();
  const base64 = useMemo(() => base64Of(bytes), [bytes]);
  const question = useMemo(() => {
    if (entry === undefined || bytes.length === 0) return undefined;
    return async (signal: AbortSignal) => {
      const result = await kiln.decode(
        { source, entry, data: await base64, spans: { around } },
        { signal },
      );
      const failure = "message" in result ? result : undefined;
      return { bytes, failure, fields: result.spans && fieldsOf(result.spans) };
    };
  }, [kiln, source, entry, base64, around]);
  const answer = useAnswer(question, "typing");

  // The last fields stay, dimmed, while new ones are awaited or the definition is broken.
  const current = answer.value?.bytes === bytes ? answer.value : undefined;
  const good = useLastGood(current?.fields && current);
  const isKept = answer.isPending || (question && good?.bytes === bytes);
  const { root, byPath } = (isKept && good?.fields) || NO_FIELDS;
  const failure = current?.failure;
  const faulty = failure?.field ? byPath.get(failure.field) : undefined;
  const fault = failure?.offset === undefined ? undefined : faultyByte(failure.offset, faulty);
  const goToFault = (): void => {
    if (fault !== undefined) setCursor({ byte: fault, path: failure?.field });
  };
  useLayoutEffect(() => {
    setCursor(undefined);
    setAround(0);
  }, [bytes]);
  useLayoutEffect(goToFault, [fault, failure?.field, bytes]);

  const ownerOf = (byte: number): Field | undefined => ownersOf(root, byte, byte + 1)[0];
  const selected = useMemo(
    () => cursor && ((cursor.path && byPath.get(cursor.path)) || ownerOf(cursor.byte)),
    [cursor, root],
  );
  const isStale = !current?.fields;
  const pointing = { bytes, root, selected, hovered, onHover, isStale };
  const unread = failure || isStale ? 0 : bytes.length - root.reach.end;

  const emptiness = (): string => {
    if (entry === undefined) return "Define a format to read the data with.";
    if (bytes.length === 0) return "Drop a file here, or paste hex.";
    return answer.isPending ? "Decoding…" : "No field was read.";
  };
  const fieldTools = (
    <>
      <h2>Fields of</h2>
      {entryTools}
      <Timing answer={answer} />
    </>
  );
  return (
    <Split direction="down" share={56}>
      <Pane label="Fields" tools={fieldTools} isBusy={answer.isPending}>
        <Failure answer={answer} />
        {failure && (
          <Notice>
            {failure.field && <code>{failure.field}:</code>} {failure.message}{" "}
            {fault !== undefined && <button onClick={goToFault}>at {placeOf(fault)}</button>}
          </Notice>
        )}
        {root.children.length === 0 ? (
          <Empty>{emptiness()}</Empty>
        ) : (
          <FieldTree
            {...pointing}
            faulty={faulty}
            onSelect={({ start, span }) => setCursor({ byte: start, path: span.path })}
            onLoad={({ start }) => setAround(start)}
          />
        )}
      </Pane>
      <Pane label="Bytes" tools={byteTools}>
        {children}
        <HexView
          {...pointing}
          cursor={cursor}
          fault={fault}
          onCursor={(byte) => {
            setCursor({ byte });
            if (ownerOf(byte)?.isGap) setAround(byte);
          }}
        />
        <footer>
          <span role="status">{statusOf(selected, cursor)}</span>
          {unread > 0 && <span>{plural(unread, "byte")} left over</span>}
        </footer>
      </Pane>
    </Split>
  );
}
