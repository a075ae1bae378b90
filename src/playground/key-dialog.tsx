// Asks for a key. It stays in this browser, and is never part of a link.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { keep, type Lifetime, recall } from "./storage.ts";
import { Notice } from "./widgets.tsx";

const ITEM = "key";

export function storedKey(): string {
  return recall("tab", ITEM) ?? recall("device", ITEM) ?? "";
}

interface Props {
  readonly isNeeded: boolean;
  /** What was wrong with the key that was sent, if one was. */
  readonly reason: string;
  readonly onKey: (secret: string) => void;
  readonly onClose: () => void;
}

export function KeyDialog({ isNeeded, reason, onKey, onClose }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  const use = (secret: string, lifetime: Lifetime): void => {
    for (const each of ["tab", "device"] as const)
      keep(each, ITEM, each === lifetime ? secret : "");
    onClose();
    onKey(secret);
  };
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    use((form.get("key") as string).trim(), form.has("remember") ? "device" : "tab");
  };

  return (
    <dialog ref={dialog} aria-labelledby="key-title" onClose={onClose}>
      <form onSubmit={submit}>
        <h2 id="key-title">{isNeeded ? "This server needs a key" : "Use a key"}</h2>
        <p>
          Whoever runs the server makes one with <code>kiln keys add NAME</code>.
        </p>
        {reason && <Notice>{reason}</Notice>}
        <input
          name="key"
          type="password"
          aria-label="Key"
          placeholder="Paste the key"
          pattern="\s*[!-~]+\s*"
          title="A key has only ASCII letters, digits and signs"
          autocomplete="off"
          required
        />
        <label>
          <input name="remember" type="checkbox" /> Remember it on this device
        </label>
        <footer>
          {storedKey() && (
            <button type="button" onClick={() => use("", "tab")}>
              Forget my key
            </button>
          )}
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class="primary">Use key</button>
        </footer>
      </form>
    </dialog>
  );
}
