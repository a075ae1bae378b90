// The server's own secret, which is kept in the store. Redis holds its hash, so that a worker can
// tell whether the two belong together.

import { createHmac, randomBytes } from "node:crypto";
import type { Redis } from "ioredis";
import { sha256 } from "../store/hash.ts";
import { KEPT, type ObjectStore, WrongStoreError } from "../store/objects.ts";
import { PREFIX } from "./redis.ts";

const PLACE = `${KEPT}/secret`;
const PROPOSAL = `${PREFIX}:new-secret`;
const MARK = `${PREFIX}:store`;

export class ServerSecret {
  readonly #secret: Buffer;

  private constructor(secret: Buffer) {
    this.#secret = secret;
  }

  static async open(store: ObjectStore, redis: Redis): Promise<ServerSecret> {
    const secret = (await store.get(PLACE)) ?? (await create(store, redis));
    const mark = (): Promise<unknown> => redis.set(MARK, sha256(secret));
    // A Redis that comes back may be empty.
    redis.on("ready", () => void mark().catch(() => {}));
    await mark();
    return new ServerSecret(secret);
  }

  /** The same in every process, and tells nothing of the secret or of `subject`. */
  derive(purpose: "webhooks" | "address", subject: string): Buffer {
    return createHmac("sha256", this.#secret).update(`${purpose} ${subject}`).digest();
  }
}

/** Servers that start together agree through Redis, since not every store can write conditionally. */
async function create(store: ObjectStore, redis: Redis): Promise<Buffer> {
  await redis.set(PROPOSAL, randomBytes(32).toString("hex"), "EX", 60, "NX");
  const secret = (await redis.getBuffer(PROPOSAL)) as Buffer;
  await store.put(PLACE, secret);
  return secret;
}

/** Gives a check that reads the store only when an API has changed the mark. */
export function storeCheck(store: ObjectStore, redis: Redis): () => Promise<void> {
  let proven: string | null = null;
  return async () => {
    const mark = await redis.get(MARK);
    if (mark === null || mark === proven) return;
    if (sha256((await store.get(PLACE)) ?? "") !== mark) {
      throw new WrongStoreError(
        "the API on this Redis uses another store; give each the same KILN_S3_URL, or the same KILN_DATA_DIR",
      );
    }
    proven = mark;
  };
}
