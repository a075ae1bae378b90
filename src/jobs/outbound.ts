// The only requests that Kiln makes for its users. They reach public addresses and what the operator
// lists. The address is checked as the connection is made, so a name cannot change it afterwards.

import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { BlockList, isIP, type LookupFunction } from "node:net";
import { RequestError } from "../build/refusal.ts";

export interface Outgoing {
  readonly method: "POST" | "PUT";
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

export class ForbiddenTarget extends RequestError {
  constructor(host: string) {
    super(`Kiln does not call ${host}, which is not a public address; see KILN_CALLBACK_ALLOW`);
  }
}

export const PATIENCE_MS = 10_000;
const MAX_URL_LENGTH = 2048;

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 4 ? "ipv4" : "ipv6");

export class Outbound {
  readonly #hosts = new Set<string>();
  readonly #ranges = new BlockList();
  readonly #lookup: LookupFunction | undefined;

  /** `allowed` has host names, addresses and ranges. */
  constructor(allowed: readonly string[], lookup?: LookupFunction) {
    this.#lookup = lookup;
    for (const item of allowed) {
      const [address = "", bits] = item.split("/");
      if (!isIP(address)) this.#hosts.add(item);
      else if (bits === undefined) this.#ranges.addAddress(address, familyOf(address));
      else this.#ranges.addSubnet(address, Number(bits), familyOf(address));
    }
  }

  /** Refuses what can be told without resolving a name. */
  async check(text: string): Promise<void> {
    const url = text.length <= MAX_URL_LENGTH ? URL.parse(text) : null;
    if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      throw new RequestError(
        `a callback's URL must start with http:// or https://, and have up to ${MAX_URL_LENGTH} characters`,
      );
    }
    const host = url.hostname.replace(/^\[(.*)\]$/, "$1");
    const address = /(^|\.)localhost\.?$/.test(host) ? "127.0.0.1" : host;
    if (!isIP(address)) return;
    const { default: ipaddr } = await import("ipaddr.js");
    if (!this.#permits(host, address, ipaddr.process(address).range()))
      throw new ForbiddenTarget(host);
  }

  /** Gives the answer's status. A redirect is not followed, and no body is read. */
  async send(text: string, { method, headers, body }: Outgoing): Promise<number> {
    const url = new URL(text);
    const { useAgent } = await import("request-filtering-agent");
    const agent = useAgent(url.href, {
      allowPrivateIPAddress: true,
      allowMetaIPAddress: true,
      filter: (address, { range }) => {
        if (this.#permits(url.hostname, address, range)) return true;
        throw new ForbiddenTarget(url.hostname);
      },
    });
    const options = {
      method,
      headers,
      agent,
      lookup: this.#lookup,
      signal: AbortSignal.timeout(PATIENCE_MS),
    };
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, options);
    // Without a listener for a 101, Node closes the connection and says nothing.
    request.on(
      "upgrade",
      (response, socket) => request.emit("response", response) && socket.destroy(),
    );
    // It may also fail after it has answered.
    request.on("error", () => {}).end(body);
    const [response] = (await once(request, "response", { signal: options.signal })) as [
      IncomingMessage,
    ];
    response.destroy();
    return response.statusCode ?? 0;
  }

  #permits(host: string, address: string, range: string): boolean {
    return (
      range === "unicast" || this.#hosts.has(host) || this.#ranges.check(address, familyOf(address))
    );
  }
}
