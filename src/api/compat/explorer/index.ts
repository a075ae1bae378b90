import type { Protocol } from "../protocol.ts";

export const EXPLORER: Protocol = {
  name: "explorer",
  sendError: (reply, { message }) => reply.send({ message }),
  routes() {},
};
