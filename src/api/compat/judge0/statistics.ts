// Counts of the submissions that are still kept.

import { endingFor } from "./fields.ts";
import { statusCalled } from "./statuses.ts";
import type { Submissions } from "./submissions.ts";

/** Each status is in its job's result, so only the newest are broken down, and not at every request. */
const SAMPLE = { submissions: 1000, perPage: 20, keptMs: 60_000 };

export function statisticsOf(submissions: Submissions): () => Promise<object> {
  let latest: { until: number; counts: Promise<object> } | undefined;
  return () => {
    if (!latest || latest.until < Date.now()) {
      const until = Date.now() + SAMPLE.keptMs;
      latest = { until, counts: count(submissions, until) };
      latest.counts.catch(() => (latest = undefined));
    }
    return latest.counts;
  };
}

async function count(submissions: Submissions, until: number): Promise<object> {
  const now = new Date().toISOString();
  const days: Record<string, number> = {};
  const [languages, statuses] = [new Tally("language"), new Tally("status")];
  let total = 1;
  for (let offset = 0; offset < Math.min(total, SAMPLE.submissions); offset += SAMPLE.perPage) {
    const page = await submissions.page(offset, SAMPLE.perPage, false);
    total = page.total;
    for (const found of page.found) {
      const day = found.createdAt.slice(0, 10);
      days[day] = (days[day] ?? 0) + 1;
      const { id, description: name } = statusCalled(endingFor(found).status);
      languages.add(found.language);
      statuses.add({ id, name });
    }
  }
  return {
    created_at: now,
    cached_until: new Date(until).toISOString(),
    submissions: { total, today: days[now.slice(0, 10)] ?? 0, last_30_days: days },
    languages: languages.rows(),
    statuses: statuses.rows(),
  };
}

interface Named {
  readonly id: number;
  readonly name: string;
}

class Tally {
  readonly #key: string;
  readonly #counts = new Map<number, [Named, number]>();

  constructor(key: string) {
    this.#key = key;
  }

  add(item: Named): void {
    this.#counts.set(item.id, [item, (this.#counts.get(item.id)?.[1] ?? 0) + 1]);
  }

  /** The most frequent come first. */
  rows(): object[] {
    return [...this.#counts.values()]
      .sort((a, b) => b[1] - a[1])
      .map(([item, count]) => ({ [this.#key]: item, count }));
  }
}
