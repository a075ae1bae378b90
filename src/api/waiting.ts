import type { FastifyReply } from "fastify";

export type Interruption = "left" | "late" | "stopping";

/**
 * Aborts a request's wait. The reason says whether the client left, the time ran out or
 * the server is stopping. It is released when the response ends.
 */
export function whileWaiting(
  reply: FastifyReply,
  stopping: AbortSignal,
  seconds?: number,
): AbortController {
  const controller = new AbortController();
  const interrupt = (reason: Interruption) => (): void => controller.abort(reason);
  const onStopping = interrupt("stopping");
  if (reply.raw.destroyed) interrupt("left")();
  if (stopping.aborted) onStopping();
  if (controller.signal.aborted) return controller;

  const timer = seconds === undefined ? undefined : setTimeout(interrupt("late"), seconds * 1000);
  stopping.addEventListener("abort", onStopping);
  reply.raw.once("close", () => {
    clearTimeout(timer);
    stopping.removeEventListener("abort", onStopping);
    if (!reply.raw.writableFinished) interrupt("left")();
  });
  return controller;
}
