// What every view shares: the client, and the way to ask it things.
//
// Invariant: an answer is shown only if no newer question has been asked.

import { createContext } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Kiln, KilnError, type LanguageInfo } from "../client/index.ts";

export interface Session {
  readonly kiln: Kiln;
  /** Empty until the server has answered. */
  readonly languages: readonly LanguageInfo[];
  readonly askForKey: (reason: string) => void;
  readonly notify: (text: string) => void;
}

export const SessionContext = createContext<Session>(undefined as never);

export function useSession(): Session {
  return useContext(SessionContext);
}

export interface ViewProps<State> {
  readonly state: State;
  readonly change: (changes: Partial<State>) => void;
  /** For a change that overwrites what may have been typed. The browser's Back undoes it. */
  readonly replace: (changes: Partial<State>) => void;
}

/** Its identity tells it from other questions, so make it with `useMemo` or keep it in state. */
export type Question<T> = (signal: AbortSignal) => Promise<T>;

export interface Answer<T> {
  /** While a question is pending, these are of the one before. */
  readonly value?: T;
  readonly error?: string;
  readonly needsKey?: boolean;
  readonly ms?: number;
  readonly isPending: boolean;
}

const LONGEST_WAIT_MS = 400;
/** Once a server has said that requests come too fast, typing must pause for this long. */
const RATIONED_WAIT_MS = 1000;
const RETRY_MS = 3000;
let shortestWaitMs = 0;

/** What raised a question. Only a click's is never asked again by itself. */
type Cause = "typing" | "opening" | "click";

const messageOf = (error: unknown): string =>
  error instanceof Error ? error.message : String(error);
const isRefusal = (error: unknown, status: number): boolean =>
  error instanceof KilnError && error.status === status;

/** The server is away or busy, and the question itself is not at fault. */
function mayPass(error: unknown): boolean {
  return error instanceof KilnError && !error.job && [undefined, 429, 503].includes(error.status);
}

/** Waits for a pause in typing of half the last answer's time, so only slow work is held back. */
export function useAnswer<T>(
  question: Question<T> | undefined,
  cause: Cause,
  { askForKey }: Pick<Session, "askForKey"> = useSession(),
): Answer<T> {
  const [last, setLast] = useState<Omit<Answer<T>, "isPending"> & { question?: Question<T> }>({});
  const waitMs = useRef(0);
  useLayoutEffect(() => {
    if (!question) return setLast({});
    const controller = new AbortController();
    const ask = async (): Promise<void> => {
      const start = performance.now();
      const [outcome] = await Promise.allSettled([question(controller.signal)]);
      const ms = performance.now() - start;
      if (controller.signal.aborted) {
        waitMs.current = Math.max(waitMs.current, ms / 2);
        return;
      }
      waitMs.current = ms / 2;
      if (outcome.status === "fulfilled") return setLast({ question, ms, value: outcome.value });
      const [error, needsKey] = [messageOf(outcome.reason), isRefusal(outcome.reason, 401)];
      setLast({ question, error, needsKey });
      // A dialog that opened in the middle of typing would take the next keys.
      if (needsKey && cause !== "typing") askForKey(error);
      if (isRefusal(outcome.reason, 429)) shortestWaitMs = RATIONED_WAIT_MS;
      if (cause !== "click" && mayPass(outcome.reason))
        timer = setTimeout(() => void ask(), RETRY_MS);
    };
    const pause = Math.max(shortestWaitMs, Math.min(waitMs.current, LONGEST_WAIT_MS));
    let timer = setTimeout(() => void ask(), cause === "typing" ? pause : 0);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [question]);
  return question ? { ...last, isPending: last.question !== question } : { isPending: false };
}

/** The last value that there was, to go on showing while the source is broken. */
export function useLastGood<T>(value: T | undefined): T | undefined {
  const kept = useRef(value);
  kept.current = value ?? kept.current;
  return kept.current;
}

/** For work that a click starts and no pane waits for: its failure becomes a passing message. */
export function useErrand(): (work: Promise<unknown>) => void {
  const { notify, askForKey } = useSession();
  return (work) =>
    void work.catch((error: unknown) =>
      (isRefusal(error, 401) ? askForKey : notify)(messageOf(error)),
    );
}
