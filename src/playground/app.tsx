// The frame around the views: their state and its link, the key and the theme.

import type { JSX } from "preact";
import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Kiln } from "../client/index.ts";
import { CODE_DEFAULTS } from "./code/state.ts";
import { CodeView } from "./code/view.tsx";
import { FORMATS_DEFAULTS, FormatsView } from "./formats/view.tsx";
import { GRADING_DEFAULTS, GradingView } from "./grading/view.tsx";
import { Icon } from "./icons.tsx";
import { KeyDialog, storedKey } from "./key-dialog.tsx";
import { pack, unpack } from "./link.ts";
import { SessionContext, useAnswer, type ViewProps } from "./session.ts";
import { Notice, Tabs } from "./widgets.tsx";

const DEFAULTS = { code: CODE_DEFAULTS, formats: FORMATS_DEFAULTS, grading: GRADING_DEFAULTS };
type States = typeof DEFAULTS;
type View = keyof States;

const VIEWS: Readonly<Record<View, { title: string; pitch: string }>> = {
  code: { title: "Code", pitch: "Type a program. See what it compiles to, and run it." },
  formats: { title: "Formats", pitch: "Describe a binary format. See any file taken apart." },
  grading: { title: "Grading", pitch: "Submit a solution. Watch it judged, test by test." },
};
const NAMES = Object.keys(VIEWS) as View[];
/** Safari allows only a few changes of the address a second. */
const SAVE_MS = 350;
const TOAST_MS = 4000;

interface Place {
  readonly view: View;
  readonly states: States;
}

/** The address holds only the view that is open, so that a link gives away no other. */
function save({ view, states }: Place): "saved" | "too large" {
  const packed = pack(states[view], DEFAULTS[view]);
  history.replaceState(null, "", packed ? `#${view}/${packed}` : `#${view}`);
  sessionStorage.setItem(view, packed ?? "");
  return packed === undefined ? "too large" : "saved";
}

function restored(): States {
  const entries = NAMES.map((view) => [
    view,
    unpack(sessionStorage.getItem(view) ?? "", DEFAULTS[view]) ?? DEFAULTS[view],
  ]);
  return Object.fromEntries(entries) as States;
}

function followLink(states: States, notify: (text: string) => void): Place {
  const [name, packed] = location.hash.slice(1).split("/");
  const view = NAMES.find((each) => each === name) ?? "code";
  const state = packed ? unpack(packed, DEFAULTS[view]) : states[view];
  if (!state) notify("This link is damaged. Perhaps only a part of it was copied.");
  return { view, states: { ...states, [view]: state ?? states[view] } };
}

function ThemeButton(): JSX.Element {
  const [theme, setTheme] = useState(localStorage.getItem("theme") ?? "");
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
    localStorage.setItem("theme", theme);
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
  const [place, setPlace] = useState(() => followLink(restored(), notify));
  const [key, setKey] = useState(() => ({ secret: storedKey() }));
  const [keyReason, askForKey] = useState<string>();
  const { view, states } = place;

  const kiln = useMemo(() => {
    const url = new URL(".", location.href).href;
    return new Kiln({ url, key: key.secret, patienceSeconds: 10 });
  }, [key]);
  const listing = useCallback((signal: AbortSignal) => kiln.languages({ signal }), [kiln]);
  const { value: languages, error } = useAnswer(listing, "at once", { askForKey });
  const session = useMemo(
    () => ({ kiln, languages: languages ?? [], askForKey, notify }),
    [kiln, languages],
  );

  useEffect(() => {
    const timer = setTimeout(() => setToast(undefined), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  useLayoutEffect(() => {
    document.title = `${VIEWS[view].title} · Kiln`;
    const timer = setTimeout(() => save(place), SAVE_MS);
    window.onhashchange = () => setPlace(followLink(states, notify));
    window.onbeforeunload = () => void save(place);
    return () => clearTimeout(timer);
  }, [place]);

  const share = async (): Promise<void> => {
    if (save(place) === "too large") return notify("This is too large for a link");
    try {
      await navigator.clipboard.writeText(location.href);
      notify("Link copied");
    } catch {
      // Only HTTPS and localhost have a clipboard.
      notify("The link is in the address bar");
    }
  };
  const open = (next: View): void => {
    save(place);
    setPlace({ view: next, states });
  };
  const propsOf = <Name extends View>(name: Name): ViewProps<States[Name]> => ({
    state: states[name],
    change: (changes) =>
      setPlace((now) => ({
        ...now,
        states: { ...now.states, [name]: { ...now.states[name], ...changes } },
      })),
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
          onChange={open}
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
      {error && (
        <Notice>
          {error} <button onClick={() => setKey({ ...key })}>Try again</button>
        </Notice>
      )}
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
