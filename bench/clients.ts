// Clients that cost as little as possible, so that the figures are those of what they call.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";

export function httpRequest(url: URL, type: string, body: string): Buffer {
  const headers = [
    `host: ${url.host}`,
    `content-type: ${type}`,
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  return Buffer.from(
    `POST ${url.pathname}${url.search} HTTP/1.1\r\n${headers.join("\r\n")}\r\n\r\n${body}`,
  );
}

/** One kept-alive connection. Anything but 200, 201 or 202 is an error. */
export class Connection {
  readonly #socket: Socket;
  #chunks: Buffer[] = [];
  #missing = 0;
  #done: ((body: Buffer) => void) | undefined;
  #failed: ((error: Error) => void) | undefined;

  constructor(url: URL) {
    this.#socket = connect({ host: url.hostname, port: Number(url.port), noDelay: true });
    this.#socket.on("data", (chunk: Buffer) => this.#receive(chunk));
  }

  send(request: Buffer): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      [this.#done, this.#failed] = [resolve, reject];
      this.#socket.write(request);
    });
  }

  close(): void {
    this.#socket.destroy();
  }

  #receive(chunk: Buffer): void {
    let body = chunk;
    if (this.#chunks.length === 0) {
      const end = chunk.indexOf("\r\n\r\n");
      const head = chunk.toString("latin1", 0, end);
      if (!/^HTTP\/1.1 20[012]/.test(head)) return this.#failed?.(new Error(chunk.toString()));
      this.#missing = Number(/content-length: (\d+)/i.exec(head)?.[1]);
      body = chunk.subarray(end + 4);
    }
    this.#chunks.push(body);
    this.#missing -= body.length;
    if (this.#missing === 0) this.#done?.(Buffer.concat(this.#chunks.splice(0)));
  }
}

/** Times commands in a shell, as starting them from Node would slow the baseline down. */
export class Shell {
  readonly #bash;
  readonly #lines;

  constructor(cwd: string) {
    this.#bash = spawn("bash", [], {
      cwd,
      stdio: ["pipe", "pipe", "inherit"],
      // Node reads extra certificates as it starts, which would double a baseline and flatter Kiln.
      env: { ...process.env, LC_ALL: "C", NODE_EXTRA_CA_CERTS: undefined },
    });
    this.#lines = createInterface(this.#bash.stdout);
  }

  get pid(): number {
    return this.#bash.pid ?? 0;
  }

  async time(command: string): Promise<number> {
    this.#bash.stdin.write(
      `start=$EPOCHREALTIME; ${command} </dev/null >/dev/null; echo $? $start $EPOCHREALTIME\n`,
    );
    const [line] = (await once(this.#lines, "line")) as [string];
    const [status, start = 0, end = 0] = line.split(" ").map(Number);
    if (status !== 0) throw new Error(`${command} failed`);
    return 1000 * (end - start);
  }

  close(): void {
    this.#bash.stdin.end();
  }
}
