// Submits as a class does at a deadline, and checks every ending.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { type Job, Kiln } from "../src/client/index.ts";
import type { Submission } from "./submissions.ts";

const AT_ONCE = 200;
const PATIENCE_SECONDS = 120;
const CALLBACK_EVERY = 10;

type Result = NonNullable<Job["result"]>;

export class Students {
  ended = 0;
  readonly lost: string[] = [];
  readonly wrong: string[] = [];
  /** For each key, a client of each API. */
  readonly #clients: Kiln[][];
  readonly #awaitedCallbacks = new Map<string, Result>();
  readonly #callbacks = new Map<string, Job>();
  readonly #receiver = createServer((request, response) => {
    void json(request).then(
      (body) => this.#callbacks.set((body as Job).id, body as Job) && response.end(),
      () => response.destroy(),
    );
  });

  constructor(urls: readonly string[], keys: readonly string[]) {
    this.#clients = keys.map((key) =>
      urls.map((url) => new Kiln({ url, key, patienceSeconds: PATIENCE_SECONDS })),
    );
  }

  async submit(all: readonly Submission[], signal: AbortSignal): Promise<void> {
    await once(this.#receiver.listen(0, "127.0.0.1"), "listening");
    // A client waits only for a server that it has once reached.
    await Promise.all(this.#clients.flat().map((kiln) => kiln.languages()));
    await pLimit(AT_ONCE).map(all, (submission, index) =>
      this.#follow(submission, index, signal)
        .catch((error: unknown) => this.lost.push(`${index}: ${(error as Error).message}`))
        .finally(() => this.ended++),
    );
    const missing = (): string[] =>
      [...this.#awaitedCallbacks.keys()].filter((id) => !this.#callbacks.has(id));
    while (missing().length > 0 && !signal.aborted) await sleep(100);
    this.#receiver.close().closeAllConnections();
    for (const [id, result] of this.#awaitedCallbacks) {
      if (!isDeepStrictEqual(this.#callbacks.get(id)?.result, result))
        this.lost.push(`the callback of ${id}`);
    }
  }

  async #follow(
    { kind, body: plain, expected, marker }: Submission,
    index: number,
    signal: AbortSignal,
  ): Promise<void> {
    const clients = this.#clients[index % this.#clients.length] as Kiln[];
    const [first, second] = (index % 2 ? clients : clients.toReversed()) as [Kiln, Kiln];
    const callbackUrl =
      index % CALLBACK_EVERY
        ? undefined
        : `http://127.0.0.1:${(this.#receiver.address() as AddressInfo).port}/`;
    const [body, options] = [
      { ...plain, callbackUrl },
      { idempotencyKey: `soak-${index}`, signal },
    ];
    const result =
      index % 3
        ? await first[kind](body, options)
        : (await second.wait(await first.submit(kind, body, options), options)).result;
    if (!result || !("id" in result)) throw new Error("it has no result");

    // Sent again through the other API, it must be the same job with the same one ending.
    const again = await second.job(await second.submit(kind, body, options), options);
    if (!isDeepStrictEqual(again.result, result)) this.wrong.push(`${index}: it ended twice`);
    for (const [field, value] of Object.entries(expected)) {
      const found = (result as Record<string, unknown>)[field];
      if (!isDeepStrictEqual(found, value))
        this.wrong.push(
          `${index}: ${field} is ${JSON.stringify(found)?.slice(0, 100)}, not ${JSON.stringify(value).slice(0, 100)}`,
        );
    }
    if (
      marker &&
      "artifact" in result &&
      !Buffer.from(await second.artifact(result.artifact.sha256, options)).includes(marker)
    ) {
      this.wrong.push(`${index}: it has another's artifact`);
    }
    if (marker && !("artifact" in result)) this.wrong.push(`${index}: it has no artifact`);
    if (callbackUrl) this.#awaitedCallbacks.set(result.id, result);
  }
}
