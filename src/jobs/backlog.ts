// Counts each owner's unfinished builds, and gives each new one its turn as a BullMQ priority.
//
// A queue has a clock: the latest turn that has ended. A build's turn is the one after its owner's
// last, or after the clock if that is later. So owners take turns however many jobs each has sent, and a
// newcomer is next. With the backlog's size as the priority, later builds could overtake one for ever.
//
// Priorities have a limit, so a clock that is halfway there is put back to zero, with every turn of its queue.

import { PRIORITY_LIMIT } from "bullmq";
import type { Redis } from "ioredis";
import { PREFIX } from "./redis.ts";

export class BacklogError extends Error {
  /** Otherwise the whole queue is full. */
  readonly isOwners: boolean;

  constructor(message: string, isOwners: boolean) {
    super(message);
    this.isOwners = isOwners;
  }
}

export interface Entry {
  readonly build: string;
  readonly owner: string;
  readonly fingerprint: string;
}

export interface Admitted extends Entry {
  readonly turn: number;
  readonly time: number;
}

export interface Room {
  readonly owner: number | undefined;
  readonly queue: number;
}

/** For each build, "OWNER QUEUE TURN TIME". */
const BUILDS = `${PREFIX}:backlog`;
/** "OWNER" is a count, "OWNER QUEUE" a last turn, and " QUEUE" a clock. All start again when no build is left. */
const COUNTERS = `${PREFIX}:turns`;

const ADMIT = `
  local build, owner, queue = ARGV[1], ARGV[2], " " .. ARGV[3]
  local known = redis.call("HGET", KEYS[1], build)
  if known then return tonumber(string.match(known, "(%d+) %d+$")) end
  local count, last, clock = unpack(redis.call("HMGET", KEYS[2], owner, owner .. queue, queue))
  if tonumber(count or 0) >= tonumber(ARGV[4]) then return -1 end
  if redis.call("HLEN", KEYS[1]) >= tonumber(ARGV[5]) then return -2 end
  -- Builds that were withdrawn use up no turns.
  local ahead = math.min(math.max((last or 0) - (clock or 0), 0), tonumber(count or 0))
  local turn = math.min((clock or 0) + ahead + 1, ${PRIORITY_LIMIT})
  redis.call("HSET", KEYS[1], build, owner .. queue .. " " .. turn .. " " .. ARGV[6])
  redis.call("HSET", KEYS[2], owner, (count or 0) + 1, owner .. queue, turn)
  return turn`;

const RELEASE = `
  local entry = redis.call("HGET", KEYS[1], ARGV[1])
  if not entry then return end
  redis.call("HDEL", KEYS[1], ARGV[1])
  if redis.call("EXISTS", KEYS[1]) == 0 then return redis.call("DEL", KEYS[2]) end
  local owner, queue, turn = string.match(entry, "^(%S+)( %S+) (%d+)")
  if redis.call("HINCRBY", KEYS[2], owner, -1) <= 0 then redis.call("HDEL", KEYS[2], owner, owner .. queue) end
  if ARGV[2] == "served" and tonumber(turn) > tonumber(redis.call("HGET", KEYS[2], queue) or 0) then
    redis.call("HSET", KEYS[2], queue, turn)
  end`;

const SWAP_IF_EARLIER = `
  local own, other = unpack(redis.call("HMGET", KEYS[1], ARGV[1], ARGV[2]))
  local function turn(entry) return tonumber(string.match(entry, "(%d+) %d+$")) end
  if not own or not other or turn(own) >= turn(other) then return 0 end
  redis.call("HSET", KEYS[1], ARGV[1], other, ARGV[2], own)
  return 1`;

/** The other half is room for the longest line that a queue may have. */
const HALFWAY = Math.floor(PRIORITY_LIMIT / 2);

const REWIND = `
  local queue = " " .. ARGV[1]
  local clock = tonumber(redis.call("HGET", KEYS[2], queue) or 0)
  if clock < ${HALFWAY} then return {} end
  local builds, counters = redis.call("HGETALL", KEYS[1]), redis.call("HGETALL", KEYS[2])
  for at = 1, #builds, 2 do
    local owner, its, turn, time = string.match(builds[at + 1], "^(%S+)( %S+) (%d+)( %d+)")
    if its == queue then
      redis.call("HSET", KEYS[1], builds[at], owner .. queue .. " " .. math.max(turn - clock, 1) .. time)
    end
  end
  for at = 1, #counters, 2 do
    if string.sub(counters[at], -#queue) == queue then
      redis.call("HSET", KEYS[2], counters[at], math.max(counters[at + 1] - clock, 0))
    end
  end
  return redis.call("HGETALL", KEYS[1])`;

const SAMPLE = 200;
/** By then a build that was admitted has been added, or never will be. */
const SETTLED_MS = 60_000;

export class Backlog {
  readonly #redis: Redis;
  #cursor = "0";

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Gives the build's priority. */
  async admit({ build, owner, fingerprint }: Entry, room: Room): Promise<number> {
    const args = [build, owner, fingerprint, room.owner ?? room.queue + 1, room.queue, Date.now()];
    const turn = (await this.#redis.eval(ADMIT, 2, BUILDS, COUNTERS, ...args)) as number;
    if (turn === -1)
      throw new BacklogError(`you may have ${room.owner} jobs queued or running`, true);
    if (turn === -2) throw new BacklogError("the queue is full", false);
    return turn;
  }

  /** Two equal builds become `kept`, with the earlier of their turns and that turn's owner. True if that moves it forward. */
  async merge(dropped: string, kept: string): Promise<boolean> {
    const [swapped] = await Promise.all([
      this.#redis.eval(SWAP_IF_EARLIER, 1, BUILDS, dropped, kept),
      this.release(dropped, "withdrawn"),
    ]);
    return swapped === 1;
  }

  /** Only a build that was served moves the clock. */
  async release(build: string, how: "served" | "withdrawn"): Promise<void> {
    await this.#redis.eval(RELEASE, 2, BUILDS, COUNTERS, build, how);
  }

  /**
   * Looks at a few entries, for those that a killed process has left and for a clock to put back.
   * `align` gives a build its turn, and says whether it has yet to end.
   */
  async mend(align: (entry: Admitted) => Promise<boolean>): Promise<void> {
    const [cursor, fields] = await this.#redis.hscan(BUILDS, this.#cursor, "COUNT", SAMPLE);
    this.#cursor = cursor;
    const sample = entriesIn(fields);
    const late = sample.find(({ turn }) => turn > HALFWAY);
    if (late) {
      const all = (await this.#redis.eval(
        REWIND,
        2,
        BUILDS,
        COUNTERS,
        late.fingerprint,
      )) as string[];
      // The earliest first, since serving a late turn would move the clock past the others.
      for (const entry of entriesIn(all).sort((a, b) => a.turn - b.turn)) await align(entry);
    }
    for (const entry of sample) {
      const isSettled = Date.now() - entry.time > SETTLED_MS;
      if (isSettled && !(await align(entry))) await this.release(entry.build, "withdrawn");
    }
  }
}

function entriesIn(fields: readonly string[]): Admitted[] {
  return Array.from({ length: fields.length / 2 }, (_, index) => {
    const [build = "", value = ""] = fields.slice(2 * index, 2 * index + 2);
    const [owner = "", fingerprint = "", turn, time] = value.split(" ");
    return { build, owner, fingerprint, turn: Number(turn), time: Number(time) };
  });
}
