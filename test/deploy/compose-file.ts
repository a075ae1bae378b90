// Reads docker-compose.yml as Docker Compose itself does, which needs no Docker engine.

import { spawnSync } from "node:child_process";
import { copyFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Env, ROOT, run, temporaryFolder } from "../support/kiln.ts";
import { installedTool } from "../support/tools.ts";

export interface Service {
  readonly build?: { target: string };
  readonly entrypoint: string[] | null;
  readonly command: string[];
  readonly environment: Env;
  readonly healthcheck: { test: string[] };
  readonly [key: string]: any;
}

export type Services = Record<"api" | "worker" | "redis" | "store", Service>;

const CANDIDATES: [string, ...string[]][] = [
  [installedTool("compose/bin/docker-compose")],
  ["docker", "compose"],
];
export const COMPOSE = CANDIDATES.find(
  ([program, ...args]) => spawnSync(program, [...args, "version"]).status === 0,
);
if (!COMPOSE)
  console.warn(
    "Docker Compose is missing, so its tests are skipped. scripts/install-tools.sh compose installs it.",
  );

/** In a folder of its own, so that the developer's .env has no say. */
export function configure(dotEnv: string) {
  const folder = temporaryFolder();
  copyFileSync(join(ROOT, "docker-compose.yml"), join(folder, "docker-compose.yml"));
  writeFileSync(join(folder, ".env"), dotEnv);
  const [program = "", ...args] = COMPOSE ?? [];
  return run(program, [...args, "config", "--format", "json"], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: homedir() },
  });
}

export async function readServices(dotEnv: string): Promise<Services> {
  const { status, stdout, stderr } = await configure(dotEnv);
  if (status !== 0 || stderr) throw new Error(stderr);
  // The output is a compose file again, in which a dollar sign is doubled.
  return JSON.parse(stdout.replaceAll("$$", "$")).services;
}
