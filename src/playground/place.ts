// Where the user is: the open view and the state of each, tied to the address and the history.
//
// Invariant: what was typed is never overwritten. An example, a file or a link starts a new draft in a
// new entry of the history. An entry only names its drafts, so Back finds each as it was last left.

import { useLayoutEffect, useReducer, useState } from "preact/hooks";
import { type Fields, fieldsIn, pack, unpack } from "./link.ts";
import { keep, recall } from "./storage.ts";

/** Safari allows only a few changes of the address a second. */
const SAVE_MS = 350;
/** A link in a sentence is often copied with the sign after it. */
const LINK = /^#(\w+)(?:\/([\w-]*))?/;
const LAST_IDS = "drafts";

/** What an entry of the history holds besides its address. A link that is new has none. */
interface Entry {
  readonly ids: Fields;
}

const newId = (): string => Math.random().toString(36).slice(2);

class Place<States extends Readonly<Record<string, Fields>>> {
  view: keyof States & string;
  readonly #defaults: States;
  readonly #notify: (text: string) => void;
  readonly #redraw: () => void;
  /** The draft that each view shows. */
  #ids: Fields;
  readonly #drafts = new Map<string, Fields>();
  readonly #unstored = new Set<string>();
  readonly #edited = new Set<string>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(defaults: States, notify: (text: string) => void, redraw: () => void) {
    [this.#defaults, this.#notify, this.#redraw] = [defaults, notify, redraw];
    const views = Object.keys(defaults);
    const fresh = Object.fromEntries(views.map((view) => [view, newId()]));
    this.view = views[0] as string;
    this.#ids = fieldsIn(recall("tab", LAST_IDS), fresh) ?? fresh;
    this.arrive();
  }

  stateOf<View extends keyof States & string>(view: View): States[View] {
    return (this.#draftOf(view) ?? this.#defaults[view]) as States[View];
  }

  open(view: keyof States & string): void {
    this.view = view;
    this.#changed();
  }

  change(view: string, changes: Partial<Fields>): void {
    this.#write(view, { ...this.stateOf(view), ...changes } as Fields);
    this.#edited.add(this.#idOf(view));
    this.#changed();
  }

  replace(view: string, changes: Partial<Fields>): void {
    if (this.#edited.has(this.#idOf(view))) this.#notify("Go back to return to what you had");
    this.save();
    history.pushState(null, "");
    this.#start(view, { ...this.stateOf(view), ...changes } as Fields);
    this.save();
    this.#redraw();
  }

  /** Takes up the entry that the browser has gone to. */
  arrive(): void {
    const entry = history.state as Entry | null;
    const [, linked = "", packed] = LINK.exec(location.hash) ?? [];
    if (Object.hasOwn(this.#defaults, linked)) this.view = linked;
    this.#ids = entry?.ids ?? this.#ids;
    if (packed && !(entry && this.#draftOf(this.view))) {
      const state = unpack(packed, this.#defaults[this.view] as Fields);
      if (state) this.#start(this.view, state);
      else this.#notify("This link is damaged. Perhaps only a part of it was copied.");
    }
    this.save();
  }

  /** The address holds only the view that is open, so that a link gives away no other. */
  save(): { isLinked: boolean; isSafe: boolean } {
    clearTimeout(this.#timer);
    for (const id of this.#unstored)
      if (keep("tab", id, JSON.stringify(this.#drafts.get(id)))) this.#unstored.delete(id);
    keep("tab", LAST_IDS, JSON.stringify(this.#ids));
    const { view } = this;
    const packed = pack(this.stateOf(view), this.#defaults[view] as Fields);
    const hash = packed ? `#${view}/${packed}` : `#${view}`;
    const isLinked = packed !== undefined;
    // A reload that has begun uses the address as it was.
    const wasLinked = isLinked && hash === location.hash;
    history.replaceState({ ids: this.#ids }, "", hash);
    const isSafe = Object.entries(this.#ids).every(
      ([each, id]) => !this.#unstored.has(id) || (each === view && wasLinked),
    );
    return { isLinked, isSafe };
  }

  #idOf(view: string): string {
    return this.#ids[view] as string;
  }

  #draftOf(view: string): Fields | undefined {
    const id = this.#idOf(view);
    const draft =
      this.#drafts.get(id) ?? fieldsIn(recall("tab", id), this.#defaults[view] as Fields);
    if (draft) this.#drafts.set(id, draft);
    return draft;
  }

  #write(view: string, state: Fields): void {
    this.#drafts.set(this.#idOf(view), state);
    this.#unstored.add(this.#idOf(view));
  }

  #start(view: string, state: Fields): void {
    this.#ids = { ...this.#ids, [view]: newId() };
    this.#write(view, state);
  }

  #changed(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.save(), SAVE_MS);
    this.#redraw();
  }
}

export function usePlace<States extends Readonly<Record<string, Fields>>>(
  defaults: States,
  notify: (text: string) => void,
): Place<States> {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const [place] = useState(() => new Place(defaults, notify, redraw));
  useLayoutEffect(() => {
    window.onpopstate = () => {
      place.arrive();
      redraw();
    };
    window.onbeforeunload = (event) => {
      if (!place.save().isSafe) event.preventDefault();
    };
  }, []);
  return place;
}
