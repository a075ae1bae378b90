import type { TypeBoxTypeProvider } from "@fastify/type-provider-typebox";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { CompileService } from "../jobs/compile-service.ts";
import type { KeyStore } from "../store/keys.ts";

export interface Dependencies {
  readonly service: CompileService;
  readonly keys: KeyStore;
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
