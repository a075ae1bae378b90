// Wires a Service to Redis and the data folder.

import type { Settings } from "../settings.ts";
import { Cache } from "../store/cache.ts";
import type { DataFolder } from "../store/data-folder.ts";
import { Parcels } from "./contract.ts";
import { JobQueue } from "./job-queue.ts";
import { Records } from "./records.ts";
import { openRedis, whenReady } from "./redis.ts";
import { Roster } from "./roster.ts";
import { Service } from "./service.ts";
import { Tickets } from "./tickets.ts";

export interface OpenService {
  readonly service: Service;
  readonly isConnected: () => boolean;
  readonly close: () => Promise<void>;
}

export async function openService(
  settings: Settings,
  data: DataFolder,
  address: string,
): Promise<OpenService> {
  const commands = await whenReady(openRedis(address, "impatient"), 5000);
  const listener = openRedis(address, "patient");
  const tickets = new Tickets(commands, settings.keepSeconds);
  const queue = new JobQueue(
    { commands, listener },
    tickets,
    new Parcels(data),
    settings.keepSeconds,
  );
  const roster = new Roster(commands);
  await queue.start();
  const cache = new Cache(data.cache, settings.cacheBytes);
  return {
    service: new Service(
      cache,
      queue,
      tickets,
      roster,
      new Records(commands, settings.keepSeconds),
    ),
    isConnected: () => commands.status === "ready",
    async close() {
      roster.close();
      await queue.close();
      commands.disconnect();
      listener.disconnect();
    },
  };
}
