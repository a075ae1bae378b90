// A view's state as the fragment of a URL, which a browser never sends to a server.
//
// A link may come from anyone, so only text fields that the view knows are taken from it.

import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";

export type Fields = Readonly<Record<string, string>>;

/** A browser limits an address, and a short link could otherwise unpack to gigabytes. */
const MAX_BYTES = 2 ** 20;

/**
 * Holds all the fields or none, so that a link outlives a change of the defaults.
 * Gives undefined if they are too large.
 */
export function pack(fields: Fields, defaults: Fields): string | undefined {
  if (Object.keys(defaults).every((name) => fields[name] === defaults[name])) return "";
  const json = strToU8(JSON.stringify(fields));
  if (json.length > MAX_BYTES) return undefined;
  const base64 = btoa(strFromU8(deflateSync(json), true));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** Gives undefined for what is not an object in JSON. */
export function fieldsIn<State extends Fields>(
  json: string | undefined,
  defaults: State,
): State | undefined {
  try {
    const given = JSON.parse(json ?? "");
    const entries = Object.entries(defaults).map(([name, otherwise]) => [
      name,
      typeof given[name] === "string" ? given[name] : otherwise,
    ]);
    return Object.fromEntries(entries) as State;
  } catch {
    return undefined;
  }
}

/** Gives undefined for a damaged link. */
export function unpack<State extends Fields>(packed: string, defaults: State): State | undefined {
  if (!packed) return defaults;
  try {
    const bytes = strToU8(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), true);
    return fieldsIn(strFromU8(inflateSync(bytes, { out: new Uint8Array(MAX_BYTES) })), defaults);
  } catch {
    return undefined;
  }
}
