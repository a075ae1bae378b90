import type { Protocol } from "../protocol.ts";

export const JUDGE0: Protocol = {
  name: "judge0",
  sendError: (reply, { message }) => reply.send({ message }),
  routes() {},
};
