// What Judge0 tells about itself.

import * as os from "node:os";
import type { RouteShorthandOptions } from "fastify";
import { BACK_OFF } from "../../../jobs/callbacks.ts";
import { PATIENCE_MS } from "../../../jobs/outbound.ts";
import { slotsOf } from "../../../jobs/roster.ts";
import { buildInfo } from "../../../toolchain/installation.ts";
import type { App, Dependencies } from "../../dependencies.ts";
import { HttpError } from "../../errors.ts";
import { COUNTS, TIMES } from "./attributes.ts";
import { activeLanguages, languageWithId } from "./languages.ts";
import { requireAdmin } from "./requests.ts";
import { statisticsOf } from "./statistics.ts";
import { STATUSES, statusCalled } from "./statuses.ts";
import { MAX_BATCH } from "./submission-routes.ts";
import type { Submissions } from "./submissions.ts";
import { ZIP_BOUNDS } from "./translate.ts";

/** That of the protocol, by which the SDK chooses its language ids. */
const VERSION = "1.13.1";

const CONFIG = {
  ...Object.fromEntries(
    Object.entries({ ...TIMES, ...COUNTS }).flatMap(([name, { usual, most }]) => [
      [name, usual],
      [`max_${name}`, most],
    ]),
  ),
  enable_network: false,
  allow_enable_network: false,
  enable_per_process_and_thread_time_limit: false,
  allow_enable_per_process_and_thread_time_limit: true,
  enable_per_process_and_thread_memory_limit: false,
  allow_enable_per_process_and_thread_memory_limit: true,
  redirect_stderr_to_stdout: false,
  enable_wait_result: true,
  enable_compiler_options: true,
  allowed_languages_for_compile_options: [],
  enable_command_line_arguments: true,
  enable_submission_delete: true,
  enable_additional_files: true,
  max_extract_size: 1024 * ZIP_BOUNDS.mib,
  enable_batched_submissions: true,
  max_submission_batch_size: MAX_BATCH,
  enable_callbacks: true,
  callbacks_max_tries: BACK_OFF.attempts,
  callbacks_timeout: PATIENCE_MS / 1000,
  submission_cache_duration: 0,
  maintenance_mode: false,
  use_docs_as_homepage: false,
};

export function informationRoutes(
  app: App,
  dependencies: Dependencies,
  submissions: Submissions,
): void {
  const { roster, queue } = dependencies.service;
  const kiln = `Kiln ${buildInfo().version}`;

  app.get("/languages", () => activeLanguages(dependencies).map(({ id, name }) => ({ id, name })));
  app.get("/languages/all", () =>
    activeLanguages(dependencies).map(({ id, name }) => ({ id, name, is_archived: false })),
  );
  app.get<{ Params: { id: string } }>("/languages/:id", ({ params }) => {
    const language = languageWithId(dependencies, Number(params.id));
    if (!language) throw new HttpError(404, "Not Found");
    const { id, name, sourceFile, isCompiled, tool, run } = language;
    return {
      id,
      name,
      is_archived: false,
      source_file: sourceFile,
      compile_cmd: isCompiled ? `${tool} %s ${sourceFile}` : null,
      run_cmd: sourceFile && (run ?? (isCompiled ? "./program" : `${tool} ${sourceFile}`)),
    };
  });

  app.get("/statuses", () => STATUSES.map(statusCalled));
  app.get("/config_info", () => ({ ...CONFIG, max_queue_size: dependencies.settings.queueJobs }));
  app.get("/about", (request) => {
    const home = `${request.protocol}://${request.host}/`;
    return { version: VERSION, homepage: home, source_code: `${home}docs`, maintainer: kiln };
  });
  app.get("/version", () => VERSION);
  app.get("/isolate", () => `${kiln} runs programs in bubblewrap, and not in isolate\n`);
  app.get(
    "/license",
    () => `This is ${kiln}. It speaks Judge0's protocol, and holds none of its code.\n`,
  );
  app.get("/system_info", () => ({
    Architecture: os.machine(),
    "CPU(s)": `${os.availableParallelism()}`,
    "Model name": os.cpus()[0]?.model ?? "",
    Mem: `${(os.totalmem() / 2 ** 30).toFixed(1)}Gi`,
  }));
  app.get("/statistics", statisticsOf(submissions));
  app.get("/workers", async () => {
    // One of Judge0's workers does one job at a time, as a slot does.
    const [workers, { waiting: size, running }] = await Promise.all([
      roster.refresh(),
      queue.load(),
    ]);
    const available = slotsOf(workers);
    const working = Math.min(running, available);
    return [
      { queue: VERSION, size, available, idle: available - working, working, paused: 0, failed: 0 },
    ];
  });

  // Clients name JSON as the type of every request, and Fastify would refuse an empty one.
  const withoutBody: RouteShorthandOptions = {
    preParsing: async ({ headers }) => {
      if (!Number(headers["content-length"])) delete headers["content-type"];
    },
  };
  app.post("/authenticate", withoutBody, (_request, reply) => reply.send());
  app.post("/authorize", withoutBody, async (request, reply) => {
    await requireAdmin(request, dependencies);
    return reply.send();
  });
}
