import type { Ticket } from "./tickets.ts";

export interface Callback {
  /** Names the message, and is what its composer gets. */
  readonly id: string;
  /** Chooses the composer. */
  readonly kind: string;
  readonly url: string;
}

export interface Message {
  readonly method: "POST" | "PUT";
  readonly json: string;
}

/** Gives undefined if there is no longer anything to tell. */
export type Composer = (id: string, ticket: Ticket) => Promise<Message | undefined>;

export class Callbacks {
  compose(_kind: string, _composer: Composer): void {}

  /** Throws a RequestError for a URL that Kiln would not call. */
  async check(_url: string): Promise<void> {}

  /** The message is sent once the job has ended. */
  async add(_ticket: Ticket, _callback: Callback): Promise<void> {}
}
