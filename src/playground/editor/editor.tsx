// CodeMirror as a component, for sources and for outputs.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState, type Extension, type Text } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Diagnostic } from "../../client/index.ts";
import { sharedEnds } from "../shared-ends.ts";
import { grammarOf, HIGHLIGHTS } from "./grammars.ts";

/** Each new one is acted on, even if it is equal to the last. */
export interface Target {
  readonly line: number;
  /** With it, the cursor and the focus go there too. */
  readonly column?: number;
  readonly isAtTop?: boolean;
}

export interface EditorProps {
  readonly label: string;
  readonly text: string;
  readonly language: string;
  /** Without it, the text is read-only. */
  readonly onChange?: (text: string) => void;
  readonly diagnostics?: readonly Diagnostic[] | undefined;
  readonly classOfLine?: (line: number) => string;
  /** Hears of the line under the mouse or, when that moves, of the cursor. */
  readonly onPoint?: (line: number | undefined, by: "mouse" | "cursor") => void;
  readonly target?: Target | undefined;
  readonly isStale?: boolean;
}

const fromProps = Annotation.define<boolean>();
const grammar = new Compartment();
const tints = new Compartment();

const COMMON = [
  lineNumbers(),
  highlightSpecialChars(),
  syntaxHighlighting(HIGHLIGHTS),
  EditorView.cspNonce.of(document.querySelector<HTMLElement>("[nonce]")?.nonce ?? ""),
  // Ctrl+Enter is the view's.
  keymap.of([{ key: "Mod-Enter", run: () => true }, ...searchKeymap]),
];
const WRITING = [
  history(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  keymap.of([...closeBracketsKeymap, ...historyKeymap, ...lintKeymap, indentWithTab]),
  EditorView.contentAttributes.of({ "aria-description": "Press Escape and then Tab to leave." }),
];
const READING = [
  EditorState.readOnly.of(true),
  EditorState.tabSize.of(8),
  EditorView.contentAttributes.of({ inputmode: "none" }),
];

/** A header's diagnostics have no place in the editor. */
export function isInSource({ file }: { readonly file: string }): boolean {
  return !file.includes("/");
}

/** Kiln counts columns in code points, and CodeMirror in UTF-16 units. */
function offsetOf(doc: Text, line: number, column: number): number {
  if (line > doc.lines) return doc.length;
  const { from, text } = doc.line(line);
  return (
    from +
    Array.from(text)
      .slice(0, column - 1)
      .join("").length
  );
}

function underline({ state }: EditorView, diagnostics: readonly Diagnostic[]) {
  const marks = diagnostics.filter(isInSource).map((each) => {
    const { severity, message, help, line, column, endLine = line, endColumn = column } = each;
    const from = offsetOf(state.doc, line, column);
    const end = offsetOf(state.doc, endLine, endColumn);
    const to = end > from ? end : (state.wordAt(from)?.to ?? offsetOf(state.doc, line, column + 1));
    return { from, to, severity, message: help ? `${message}\n${help}` : message };
  });
  return setDiagnostics(state, marks);
}

/** Looks only at the lines in sight, so a long output costs no more than a short one. */
function tinting(classOfLine: (line: number) => string): Extension {
  return EditorView.decorations.of(({ viewport, state: { doc } }) => {
    const ranges = [];
    const last = doc.lineAt(viewport.to).number;
    for (let line = doc.lineAt(viewport.from).number; line <= last; line++) {
      const name = classOfLine(line);
      if (name) ranges.push(Decoration.line({ class: name }).range(doc.line(line).from));
    }
    return Decoration.set(ranges);
  });
}

function scrollTopFor(view: EditorView, { line, isAtTop }: Target): number {
  const { top, bottom } = view.lineBlockAt(offsetOf(view.state.doc, line, 1));
  const { scrollTop, clientHeight } = view.scrollDOM;
  if (isAtTop) return top;
  const isInSight = top >= scrollTop && bottom <= scrollTop + clientHeight - 20;
  return isInSight ? scrollTop : top - clientHeight / 3;
}

function create(parent: HTMLElement, props: { current: EditorProps }): EditorView {
  const { label, onChange } = props.current;
  const listening = EditorView.updateListener.of(({ state, transactions, ...update }) => {
    if (transactions.some((each) => each.annotation(fromProps))) return;
    if (transactions.some((each) => each.docChanged))
      props.current.onChange?.(state.doc.toString());
    if (!state.selection.eq(update.startState.selection))
      props.current.onPoint?.(state.doc.lineAt(state.selection.main.head).number, "cursor");
  });
  const pointing = EditorView.domEventObservers({
    mousemove({ clientY }, view) {
      const height = clientY - view.documentTop;
      const { from, bottom } = view.lineBlockAtHeight(height);
      const line = height > bottom ? undefined : view.state.doc.lineAt(from).number;
      props.current.onPoint?.(line, "mouse");
    },
    mouseleave: () => props.current.onPoint?.(undefined, "mouse"),
  });
  return new EditorView({
    parent,
    doc: props.current.text,
    extensions: [
      COMMON,
      onChange ? WRITING : READING,
      keymap.of(defaultKeymap),
      EditorView.contentAttributes.of({ "aria-label": label }),
      grammar.of([]),
      tints.of([]),
      listening,
      pointing,
    ],
  });
}

export function Editor(props: EditorProps): JSX.Element {
  const { text, language, diagnostics, classOfLine, target } = props;
  const parent = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const editor = useRef<EditorView | undefined>(undefined);
  const whenChanged = (value: unknown, update: (view: EditorView) => void): void =>
    useLayoutEffect(() => {
      editor.current ??= create(parent.current as HTMLElement, latest);
      update(editor.current);
    }, [value]);
  useLayoutEffect(() => () => editor.current?.destroy(), []);

  // Only what differs is replaced, which keeps the reader's place.
  whenChanged(text, (view) => {
    const [old, fresh] = [view.state.doc.toString(), text.replace(/\r\n?/g, "\n")];
    if (old === fresh) return;
    const { start, end } = sharedEnds(old, fresh);
    view.dispatch({
      changes: {
        from: start,
        to: old.length - end,
        insert: fresh.slice(start, fresh.length - end),
      },
      annotations: fromProps.of(true),
    });
  });
  whenChanged(language, (view) =>
    view.dispatch({ effects: grammar.reconfigure(grammarOf(language)) }),
  );
  whenChanged(diagnostics, (view) => view.dispatch(underline(view, diagnostics ?? [])));
  whenChanged(classOfLine, (view) => {
    if (classOfLine) view.dispatch({ effects: tints.reconfigure(tinting(classOfLine)) });
  });
  whenChanged(target, (view) => {
    if (!target) return;
    const anchor = offsetOf(view.state.doc, target.line, target.column ?? 1);
    if (target.column !== undefined) {
      view.dispatch({ selection: { anchor }, scrollIntoView: true });
      return view.focus();
    }
    // CodeMirror's own scrolling would move the whole page of a phone to the other editor.
    view.requestMeasure({
      read: () => scrollTopFor(view, target),
      write: (top) => view.scrollDOM.scrollTo({ top }),
    });
  });

  return <div ref={parent} class={props.isStale ? "editor stale" : "editor"} />;
}
