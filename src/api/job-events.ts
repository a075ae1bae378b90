// A job's progress, as server-sent events.

import { PassThrough } from "node:stream";
import type { FastifyReply } from "fastify";
import { isPending, type Status } from "../jobs/job-queue.ts";
import type { Ticket } from "../jobs/tickets.ts";
import type { Dependencies } from "./dependencies.ts";
import { jobAsJson } from "./present.ts";
import { whileWaiting } from "./waiting.ts";

const KEEP_ALIVE_MS = 15_000;

export async function sendEvents(
  { service, stopping }: Dependencies,
  ticket: Ticket,
  reply: FastifyReply,
): Promise<FastifyReply> {
  const eventOf = async (status: Status): Promise<string> =>
    `event: ${status.state}\ndata: ${await jobAsJson(service, ticket, status)}\n\n`;
  // A job that is gone gets its 404 or 410 before the stream starts.
  const first = await service.queue.status(ticket);
  const firstEvent = await eventOf(first);
  // The second header keeps nginx from holding the events back.
  reply
    .type("text/event-stream")
    .headers({ "cache-control": "no-store", "x-accel-buffering": "no" });
  if (!isPending(first.state) || !("build" in ticket)) return reply.send(Buffer.from(firstEvent));

  const stream = new PassThrough();
  const keepAlive = setInterval(() => stream.write(":\n\n"), KEEP_ALIVE_MS);
  let written: Promise<unknown> = Promise.resolve();
  const write = (events: () => Promise<string>): Promise<unknown> =>
    (written = written.catch(() => {}).then(async () => stream.write(await events())));

  let testsTold = 0;
  const newTests = async (): Promise<string> => {
    const tests = await service.queue.testsOf(ticket, testsTold);
    testsTold += tests.length;
    return tests.map((json) => `event: test\ndata: ${json}\n\n`).join("");
  };
  // The last event says all, so one that is lost before it costs nothing.
  const onProgress = (): void => void write(newTests).catch(() => {});
  const onChange = (status: Status): void => {
    if (isPending(status.state)) void write(() => eventOf(status));
    if (status.state === "running") onProgress();
  };
  const { signal } = whileWaiting(reply, stopping);
  const { log, id: reqId } = reply.request;
  void service.queue
    .follow(ticket, signal, { onChange, onProgress })
    .then((status) => write(() => eventOf(status)))
    // The stream just ends, and a client that connects again learns why.
    .catch((err: unknown) => signal.aborted || log.warn({ reqId, err }, "events ended early"))
    .then(() => written.catch(() => {}))
    .finally(() => {
      clearInterval(keepAlive);
      stream.end();
    });
  return reply.send(stream);
}
