// Looks at a JSON body without parsing it, since millions of tiny values would hold the server up
// for seconds. Long strings and white space cost little.

export const MAX_STRUCTURE_KIB = 256;

const [QUOTE, BACKSLASH, COLON, COMMA, SPACE] = Buffer.from('"\\:, ');
const [OPEN_OBJECT, OPEN_ARRAY, CLOSE_OBJECT, CLOSE_ARRAY] = Buffer.from("{[}]");

/** The place of the quote that closes the string which opens at `start`. */
function endOfString(json: Buffer, start: number): number {
  let at = start + 1;
  for (; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
  return at;
}

export function hasTooManyValues(json: Buffer): boolean {
  const most = MAX_STRUCTURE_KIB * 1024;
  if (json.length <= most) return false;
  let outside = 0;
  for (let at = 0; at < json.length && outside <= most; at++) {
    if ((json[at] as number) > (SPACE as number)) outside++;
    if (json[at] === QUOTE) at = endOfString(json, at);
  }
  return outside > most;
}

/** Takes the value of a member of the outermost object out, and leaves `null` in its place. */
export function cutMember(json: Buffer, name: string): { rest: Buffer; member?: Buffer } {
  const key = Buffer.from(`"${name}"`);
  let [depth, lastString, start] = [0, 0, -1];
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) [lastString, at] = [at, endOfString(json, at)];
    else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
    else if (depth > 1) depth -= Number(byte === CLOSE_OBJECT || byte === CLOSE_ARRAY);
    else if (
      start < 0 &&
      byte === COLON &&
      key.equals(json.subarray(lastString, lastString + key.length))
    )
      start = at + 1;
    else if (start >= 0 && (byte === COMMA || byte === CLOSE_OBJECT)) {
      const rest = Buffer.concat([json.subarray(0, start), Buffer.from("null"), json.subarray(at)]);
      return { rest, member: json.subarray(start, at) };
    }
  }
  return { rest: json };
}
