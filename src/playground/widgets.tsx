// The small controls that the views are made of.

import type { ComponentChildren, JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { Icon } from "./icons.tsx";
import { type Answer, useSession } from "./session.ts";

interface Parent {
  readonly children: ComponentChildren;
}

interface Choice<Value extends string> {
  readonly label: string;
  readonly value: Value;
  readonly options: readonly (readonly [value: Value, title: string])[];
  readonly onChange: (value: Value) => void;
}

const STEPS: Readonly<Record<string, number>> = {
  ArrowLeft: -1,
  ArrowUp: -1,
  ArrowRight: 1,
  ArrowDown: 1,
};

/** Moves the focus among a group's buttons by an arrow key, and gives the button that it reached. */
function rove(event: KeyboardEvent): HTMLElement | undefined {
  const step = STEPS[event.key];
  if (!step) return undefined;
  event.preventDefault();
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  const index = buttons.indexOf(event.target as HTMLButtonElement);
  const next = buttons.at((index + step) % buttons.length);
  next?.focus();
  return next;
}

export function Tabs<Value extends string>(props: Choice<Value>): JSX.Element {
  return (
    <div
      class="tabs"
      role="tablist"
      aria-label={props.label}
      onKeyDown={(event) => rove(event)?.click()}
    >
      {props.options.map(([value, title]) => (
        <button
          key={value}
          role="tab"
          aria-selected={value === props.value}
          tabIndex={value === props.value ? 0 : -1}
          onClick={() => props.onChange(value)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}

export function Select<Value extends string>(props: Choice<Value>): JSX.Element {
  return (
    <span class="select">
      <select
        aria-label={props.label}
        title={props.label}
        value={props.value}
        onChange={({ currentTarget }) => props.onChange(currentTarget.value as Value)}
      >
        {props.options.map(([value, title]) => (
          <option key={value} value={value}>
            {title}
          </option>
        ))}
      </select>
      <Icon name="down" />
    </span>
  );
}

export interface MenuItem {
  readonly title: string;
  readonly note?: string;
  /** Makes it a switch, which leaves the menu open. */
  readonly isOn?: boolean;
  readonly choose: () => void;
}

export function Menu(
  props: Parent & {
    readonly label?: string;
    readonly isAtEnd?: boolean;
    readonly items: readonly MenuItem[];
  },
): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const close = (): void => {
    setOpen(false);
    opener.current?.focus();
  };
  return (
    <div
      class={props.isAtEnd ? "menu at-end" : "menu"}
      onKeyDown={(event) => (event.key === "Escape" ? close() : isOpen && rove(event))}
      onFocusOut={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node) || setOpen(false)
      }
      // Safari gives a button no focus when it is clicked, which would close the menu first.
      onMouseDown={(event) => event.preventDefault()}
    >
      <button
        ref={opener}
        aria-label={props.label}
        title={props.label}
        aria-haspopup="menu"
        aria-expanded={isOpen}
        onClick={() => {
          close();
          setOpen(!isOpen);
        }}
      >
        {props.children}
        <Icon name="down" />
      </button>
      {isOpen && (
        <div role="menu">
          {props.items.map(({ title, note, isOn, choose }) => (
            <button
              key={title}
              role={isOn === undefined ? "menuitem" : "menuitemcheckbox"}
              aria-checked={isOn}
              onClick={() => {
                if (isOn === undefined) close();
                choose();
              }}
            >
              {title} {isOn ? <Icon name="check" /> : <small>{note}</small>}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

export function FileButton(
  props: Partial<Parent> & {
    readonly label?: string;
    readonly accept?: string;
    readonly onFile: (file: File) => void;
  },
): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button aria-label={props.label} title={props.label} onClick={() => input.current?.click()}>
        <Icon name="upload" /> {props.children}
      </button>
      <input
        ref={input}
        type="file"
        accept={props.accept}
        hidden
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          if (file) props.onFile(file);
          // So that the same file can be chosen again after an edit.
          currentTarget.value = "";
        }}
      />
    </>
  );
}

interface SplitProps {
  readonly direction: "across" | "down";
  /** The first child's, in percent. */
  readonly share: number;
  readonly children: readonly [ComponentChildren, ComponentChildren];
}

export function Split({ direction, share: initial, children }: SplitProps): JSX.Element {
  const [share, setShare] = useState(initial);
  const resize = (to: number): void => setShare(Math.max(15, Math.min(85, to)));
  const drag = ({ currentTarget, pointerId, clientX, clientY }: PointerEvent): void => {
    const handle = currentTarget as HTMLElement;
    if (!handle.hasPointerCapture(pointerId)) return;
    const { x, y, width, height } = (handle.parentElement as HTMLElement).getBoundingClientRect();
    resize(100 * (direction === "across" ? (clientX - x) / width : (clientY - y) / height));
  };
  return (
    <div class={`split ${children[1] ? direction : "whole"}`} style={{ "--share": `${share}%` }}>
      {children[0]}
      <div
        role="separator"
        aria-label="Resize"
        aria-orientation={direction === "across" ? "vertical" : "horizontal"}
        aria-valuenow={Math.round(share)}
        tabIndex={0}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={drag}
        onKeyDown={({ key }) => resize(share + 5 * (STEPS[key] ?? 0))}
      />
      {children[1]}
    </div>
  );
}

interface PaneProps extends Parent {
  readonly label: string;
  readonly tools: ComponentChildren;
  readonly isBusy?: boolean;
}

export function Pane({ label, tools, isBusy = false, children }: PaneProps): JSX.Element {
  return (
    <section class="pane" aria-label={label} aria-busy={isBusy}>
      <header>{tools}</header>
      {children}
    </section>
  );
}

export function Notice({ children }: Parent): JSX.Element {
  return (
    <div class="notice" role="alert">
      {children}
    </div>
  );
}

export function Failure({ answer }: { readonly answer: Answer<unknown> }): JSX.Element | null {
  const { askForKey } = useSession();
  const { error, needsKey } = answer;
  if (!error) return null;
  return (
    <Notice>
      {error}
      {needsKey && (
        <>
          {" "}
          <button onClick={() => askForKey(error)}>Enter a key</button>
        </>
      )}
    </Notice>
  );
}

export function Empty({ children }: Parent): JSX.Element {
  return (
    <div class="empty">
      <p>{children}</p>
    </div>
  );
}

export function Timing({ answer: { ms } }: { readonly answer: Answer<unknown> }): JSX.Element {
  return (
    <span class="timing" title="From the request to its answer">
      {ms !== undefined && `${Math.round(ms)} ms`}
    </span>
  );
}

export function GoButton(
  props: Parent & { readonly isDisabled: boolean; readonly onClick: () => void },
): JSX.Element {
  return (
    <button
      class="primary"
      aria-keyshortcuts="Control+Enter Meta+Enter"
      disabled={props.isDisabled}
      onClick={props.onClick}
    >
      <Icon name="play" /> {props.children}
      <kbd aria-hidden="true">{navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl"} ↵</kbd>
    </button>
  );
}
