// The frame around the views: the choice among them, the key and the theme.

import type { JSX } from "preact";
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Kiln } from "../client/index.ts";
import { CODE_DEFAULTS } from "./code/state.ts";
import { CodeView } from "./code/view.tsx";
import { FORMATS_DEFAULTS, FormatsView } from "./formats/view.tsx";
import { GRADING_DEFAULTS, GradingView } from "./grading/view.tsx";
import { Icon } from "./icons.tsx";
import { KeyDialog, storedKey } from "./key-dialog.tsx";
import { usePlace } from "./place.ts";
import { SessionContext, useAnswer, type ViewProps } from "./session.ts";
import { keep, recall } from "./storage.ts";
import { Failure, Tabs } from "./widgets.tsx";

const DEFAULTS = { code: CODE_DEFAULTS, formats: FORMATS_DEFAULTS, grading: GRADING_DEFAULTS };
type States = typeof DEFAULTS;
type View = keyof States;

const VIEWS: Readonly<Record<View, { title: string; pitch: string }>> = {
  code: { title: "Code", pitch: "Type a program. See what it compiles to, and run it." },
  formats: { title: "Formats", pitch: "Describe a binary format. See any file taken apart." },
  grading: { title: "Grading", pitch: "Submit a solution. Watch it judged, test by test." },
};
const NAMES = Object.keys(VIEWS) as View[];
const TOAST_MS = 4000;

function ThemeButton(): JSX.Element {
  const [theme, setTheme] = useState(recall("device", "theme") ?? "");
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
    keep("device", "theme", theme);
  }, [theme]);
  const toggle = (): void => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (theme || system) === "dark" ? "light" : "dark";
    setTheme(other === system ? "" : other);
  };
  const label = "Switch between light and dark";
  return (
    <button class="quiet" aria-label={label} title={label} onClick={toggle}>
      <Icon name="theme" />
    </button>
  );
}

export function App(): JSX.Element {
  const [toast, setToast] = useState<{ text: string }>();
  const notify = useCallback((text: string) => setToast({ text }), []);
  const place = usePlace(DEFAULTS, notify);
  const [key, setKey] = useState(() => ({ secret: storedKey() }));
  const [keyReason, askForKey] = useState<string>();
  const { view } = place;

  const kiln = useMemo(() => {
    const url = new URL(".", location.href).href;
    return new Kiln({ url, key: key.secret, patienceSeconds: 10 });
  }, [key]);
  const listing = useCallback((signal: AbortSignal) => kiln.languages({ signal }), [kiln]);
  const listed = useAnswer(listing, "opening", { askForKey });
  const languages = listed.value;
  const session = useMemo(
    () => ({ kiln, languages: languages ?? [], askForKey, notify }),
    [kiln, languages],
  );

  // An effect that waited for the next frame would leave the old timer to end the new message.
  useLayoutEffect(() => {
    if (!toast) return undefined;
    const timer = setTimeout(() => setToast(undefined), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  useLayoutEffect(() => {
    document.title = `${VIEWS[view].title} · Kiln`;
  }, [view]);

  const share = async (): Promise<void> => {
    if (!place.save().isLinked) return notify("This is too large for a link");
    try {
      await navigator.clipboard.writeText(location.href);
      notify("Link copied");
    } catch {
      // Only HTTPS and localhost have a clipboard.
      notify("The link is in the address bar");
    }
  };
  const propsOf = <Name extends View>(name: Name): ViewProps<States[Name]> => ({
    state: place.stateOf(name),
    change: (changes) => place.change(name, changes),
    replace: (changes) => place.replace(name, changes),
  });
  // A view starts when it is first opened, and then keeps its results.
  const opened = useRef(new Set<View>()).current.add(view);

  return (
    <SessionContext.Provider value={session}>
      <header class="top">
        <h1>
          <img src={document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href} alt="" />
          Kiln
        </h1>
        <Tabs
          label="View"
          value={view}
          options={NAMES.map((name) => [name, VIEWS[name].title])}
          onChange={(next) => place.open(next)}
        />
        <p class="pitch">{VIEWS[view].pitch}</p>
        <div class="actions">
          <a class="button quiet" href="docs" target="_blank" rel="noopener">
            API
          </a>
          <button class="quiet" aria-label="Key" title="Key" onClick={() => askForKey("")}>
            <Icon name="key" />
          </button>
          <ThemeButton />
          <button onClick={() => void share()}>
            <Icon name="link" /> Share
          </button>
        </div>
      </header>
      <Failure answer={listed} />
      {NAMES.filter((name) => opened.has(name)).map((name) => (
        <main key={name} aria-label={VIEWS[name].title} hidden={name !== view}>
          {name === "code" && <CodeView {...propsOf(name)} />}
          {name === "formats" && <FormatsView {...propsOf(name)} />}
          {name === "grading" && <GradingView {...propsOf(name)} />}
        </main>
      ))}
      {keyReason !== undefined && (
        <KeyDialog
          reason={key.secret && keyReason}
          isNeeded={keyReason !== ""}
          onKey={(secret) => setKey({ secret })}
          onClose={() => askForKey(undefined)}
        />
      )}
      <div class="toast" role="status">
        {toast?.text}
      </div>
    </SessionContext.Provider>
  );
}
