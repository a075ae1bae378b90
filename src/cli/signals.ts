// Ctrl-C asks for a drain, and a second one, or SIGQUIT, insists.

/** A terminal and npm both pass on one Ctrl-C, so signals this close together are one. */
const ECHO_MS = 500;

export interface StopSignals {
  readonly asked: AbortSignal;
  readonly insisted: AbortSignal;
}

export function stopSignals(): StopSignals {
  const [asked, insisted] = [new AbortController(), new AbortController()];
  let first: number | undefined;
  const onSignal = (): void => {
    first ??= performance.now();
    (performance.now() - first > ECHO_MS ? insisted : asked).abort();
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, onSignal);
  process.on("SIGQUIT", () => {
    asked.abort();
    insisted.abort();
  });
  return { asked: asked.signal, insisted: insisted.signal };
}

export function whenAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener("abort", () => resolve(), { once: true });
  });
}
