// A view's whole area. While it is open, it takes what is dropped or pasted anywhere on the page.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  readonly dropHint: string;
  readonly onFile: (file: File) => void;
  /** For Ctrl+Enter. */
  readonly onGo?: () => void;
  /** For text that is pasted outside any field. */
  readonly onPaste?: (text: string) => void;
  readonly children: ComponentChildren;
}

/** Keeps a file from the editor, which would insert it, and the browser, which would leave for it. */
function claimsFile(event: DragEvent): boolean {
  if (!event.dataTransfer?.types.includes("Files")) return false;
  event.preventDefault();
  event.stopPropagation();
  return true;
}

export function Workspace({ dropHint, onFile, onGo, onPaste, children }: Props): JSX.Element {
  const [isOver, setOver] = useState(false);
  const area = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const on = <Name extends keyof DocumentEventMap>(
      name: Name,
      hear: (event: DocumentEventMap[Name]) => void,
    ): void =>
      document.addEventListener(
        name,
        (event) => {
          if (!area.current?.closest("[hidden]") && !document.querySelector("dialog")) hear(event);
        },
        { capture: true, signal: listening.signal },
      );
    on("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !onGo) return;
      event.preventDefault();
      if (!event.repeat) onGo();
    });
    on("paste", ({ clipboardData }) => {
      if (document.activeElement?.matches("input, textarea, .cm-content")) return;
      const [file, text] = [clipboardData?.files[0], clipboardData?.getData("text")];
      if (file) onFile(file);
      else if (text) onPaste?.(text);
    });
    on("dragover", (event) => setOver(claimsFile(event)));
    on("dragleave", ({ relatedTarget }) => relatedTarget ?? setOver(false));
    on("drop", (event) => {
      const file = claimsFile(event) && event.dataTransfer?.files[0];
      setOver(false);
      if (file) onFile(file);
    });
    return () => listening.abort();
  });
  return (
    <div class="workspace" ref={area}>
      {children}
      {isOver && <div class="drop">{dropHint}</div>}
    </div>
  );
}
