// An editor for a source, with its diagnostics listed below it.

import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Editor, type EditorProps, isInSource, type Target } from "./editor.tsx";

export function SourceEditor(props: EditorProps): JSX.Element {
  const [target, setTarget] = useState<Target>();
  useLayoutEffect(() => setTarget(props.target), [props.target]);
  return (
    <>
      <Editor {...props} target={target} />
      <ul class="diagnostics" aria-label="Diagnostics" aria-live="polite">
        {props.diagnostics?.map((each) => {
          const { severity, file, line, column, message, help } = each;
          return (
            <li class={severity}>
              <button disabled={!isInSource(each)} onClick={() => setTarget({ line, column })}>
                <b>{severity}</b>
                <span class="place">{`${isInSource(each) ? "" : `${file}:`}${line}:${column}`}</span>
                <span>
                  {message} {help && <small>{help}</small>}
                </span>
              </button>
            </li>
          );
        })}
      </ul>
    </>
  );
}
