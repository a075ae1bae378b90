import type { TypeBoxTypeProvider } from "@fastify/type-provider-typebox";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { Service } from "../jobs/service.ts";
import type { Problems } from "../jobs/tasks.ts";
import type { KeyStore } from "../store/keys.ts";
import type { Languages } from "../toolchain/languages.ts";

export interface Dependencies {
  readonly service: Service;
  readonly keys: KeyStore;
  readonly problems: Problems;
  readonly languages: Languages;
  readonly log: FastifyBaseLogger;
  readonly isConnected: () => boolean;
  /** Whether the server listens beyond this machine. */
  readonly isExposed: boolean;
  readonly waitSeconds: number;
  /** Fires when nothing more will finish, so that nobody waits in vain. */
  readonly stopping: AbortSignal;
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  TypeBoxTypeProvider
>;
