// Cache hits of the last few seconds, so that a repeated request touches neither the disk nor Redis.
//
// An owner's repeats share one receipt, and their ids are the receipt's with a serial number. So
// every hit is a job that can be looked up, and few of them cost a write.

import { LRUCache } from "lru-cache";
import type { Answer } from "./tickets.ts";

const MIB = 2 ** 20;
/** After this the disk is read again, which also marks the entry there as in use. */
const LIFETIME_MS = 5000;

export function receiptIdOf(jobId: string): string {
  return jobId.replace(/_\d+$/, "");
}

export class RecentHits {
  readonly #hits = new LRUCache<string, { readonly hit: Answer; repeats: number }>({
    maxSize: 16 * MIB,
    maxEntrySize: 4 * MIB,
    sizeCalculation: ({ hit }) =>
      (hit.content?.length ?? 0) + 1024 * (1 + hit.ticket.outcome.diagnostics.length),
    ttl: LIFETIME_MS,
    // A small buffer holds on to the whole pool that it was cut from.
    ttlAutopurge: true,
  });

  add(digest: string, hit: Answer): void {
    this.#hits.set(hit.ticket.owner + digest, { hit, repeats: 0 });
  }

  repeat(owner: string, digest: string): Answer | undefined {
    const known = this.#hits.get(owner + digest);
    if (!known) return undefined;
    const { id, emit, artifactName, outcome } = known.hit.ticket;
    const ticket = { id: `${id}_${++known.repeats}`, owner, emit, artifactName, outcome };
    return { ticket, content: known.hit.content };
  }
}
