// How a run ended, and what it used.

import type { JSX } from "preact";
import type { RunResult } from "../client/index.ts";
import { sizeOf } from "./files.ts";
import { Icon, type IconName } from "./icons.tsx";

type Verdict = RunResult["verdict"];
type Tone = "good" | "bad" | "warn" | "idle";

export function toneOf(verdict: Verdict): Tone {
  if (verdict === "accepted") return "good";
  if (verdict === "skipped") return "idle";
  return verdict.endsWith("_limit") ? "warn" : "bad";
}

const ICONS: Readonly<Record<Tone, IconName>> = {
  good: "check",
  bad: "cross",
  warn: "cross",
  idle: "minus",
};

export function Badge({ verdict }: { readonly verdict: Verdict }): JSX.Element {
  const tone = toneOf(verdict);
  return (
    <span class={`badge ${tone}`}>
      <Icon name={ICONS[tone]} />
      {verdict.replace("_", " ").replace(/^./, (first) => first.toUpperCase())}
    </span>
  );
}

export function Usage(used: Pick<RunResult, "cpuMs" | "wallMs" | "memoryKiB">): JSX.Element {
  return (
    <span class="usage" title={`CPU time and peak memory. Wall time: ${used.wallMs} ms`}>
      {used.cpuMs} ms · {sizeOf(1024 * used.memoryKiB)}
    </span>
  );
}

const MAX_SHOWN = 100_000;

/** What a program wrote. Megabytes of it would stall the page. */
export function Written({
  text,
  kind,
}: {
  readonly text: string;
  readonly kind: string;
}): JSX.Element {
  const rest = text.length - MAX_SHOWN;
  return (
    <pre class={kind}>
      {text.slice(0, MAX_SHOWN)}
      {rest > 0 && <small>{`\n… and ${rest.toLocaleString("en")} more characters`}</small>}
    </pre>
  );
}
