import type { Protocol } from "../protocol.ts";

export const PISTON: Protocol = {
  name: "piston",
  sendError: (reply, { message }) => reply.send({ message }),
  routes() {},
};
