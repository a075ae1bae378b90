// The inspector's own code, which runs in the sandbox beside the generated decoder and encoder.
//
// It reads `{"data": base64, "spans": boolean}` or `{"value": …}` from stdin, and writes `{"value", "spans"}`, `{"data"}`
// or `{"failure": {field, offset, message}}`.

import { OUTLINE } from "./outline.ts";

export const LAYER = String.raw`${OUTLINE}
const spanList = [];
const openSpans = [];
let wantsSpans = false;

function openSpan(io, step) {
  const span = { path: (openSpans.at(-1)?.path ?? "") + step, bitOffset: bitOffset(io), bitLength: 0 };
  openSpans.push(span);
  if (wantsSpans) spanList.push(span);
}
function enterField(io, key) {
  if (isOutline) openElements[openSpans.length] = null;
  openSpan(io, openSpans.length > 0 ? "." + key : key);
}
function enterElement(io, index) {
  if (isOutline) openElements[openSpans.length] = [index, spanList.length];
  openSpan(io, "[" + index + "]");
}
function leaveField(io) {
  const span = openSpans.pop();
  span.bitLength = Math.max(bitOffset(io) - span.bitOffset, 0);
  if (isOutline && openElements[openSpans.length]) thinOut(span, ...openElements[openSpans.length]);
}
function markSpans() {
  return spanList.length * 65536 + openSpans.length;
}
function dropSpans(io, mark) {
  spanList.length = Math.floor(mark / 65536);
  openSpans.length = mark % 65536;
}

// JSON that does not name its variant may fit several, and then the encoder's conditions choose.
function holds(variant, kind) {
  if (variant?.$others && variant.$kind !== kind && Object.hasOwn(variant.$others, kind)) {
    Object.assign(variant, variant.$others[kind]);
  }
  return variant?.$kind === kind;
}

const toHex = (bytes) => Buffer.from(bytes).toString("hex");
// A field may be called __proto__. An object with no prototype at all would be a slow hash table.
const NO_MEMBERS = Object.create(null);

// Gives the JSON, and what it leaves out: a range member's number, or a NaN's bits.
function toJson(value, type) {
  switch (type.kind) {
    case "int":
      return [type.isBig ? String(value) : value];
    case "wide": {
      const number = BigInt("0x0" + toHex(value));
      return [String(type.signed ? BigInt.asIntN(type.bits, number) : number)];
    }
    case "bytes":
    case "byteList":
      return [toHex(value)];
    case "float":
      if (typeof value === "object") return ["NaN", value.nan.toString(16)];
      return [Object.is(value, -0) ? "-0" : Number.isFinite(value) ? value : String(value)];
    case "enum": {
      const members = SCHEMA.enums[type.index];
      const within = ([, low, high]) => BigInt(low) <= value && value <= BigInt(high);
      const member = members.find((each) => each[1] === each[2] && within(each)) ?? members.find(within);
      const [number] = toJson(value, type.base);
      return member ? [member[0], member[1] === member[2] ? undefined : number] : [number];
    }
    case "list": {
      const pairs = value.map((item) => toJson(item, type.element));
      const hasExtras = pairs.some(([, extra]) => extra !== undefined);
      return [pairs.map(([item]) => item), hasExtras ? pairs.map(([, extra]) => extra ?? null) : undefined];
    }
    case "box":
      return value === null ? [null] : toJson(value, type.element);
    case "struct":
      return [itemsToJson(value, SCHEMA.structs[type.index], Object.create(NO_MEMBERS))];
    default:
      return [value];
  }
}

function itemsToJson(value, items, json) {
  for (const { key, property, type, magic, variants } of items) {
    const held = value[property];
    if (magic) json[key] = toHex(magic);
    else if (type) {
      const pair = toJson(held, type);
      json[key] = pair[0];
      if (pair[1] !== undefined) json["$" + key] = pair[1];
    } else if (held) {
      json[key] = held.$kind;
      itemsToJson(held, variants.find(({ name }) => name === held.$kind).items, json);
    }
  }
  return json;
}

class Misfit {
  constructor(field, message) {
    Object.assign(this, { field, offset: 0, message });
  }
}

function refuse(path, message) {
  throw new Misfit(path, message);
}

function integerFrom(json, { bits, signed }, path) {
  const isExact = Number.isSafeInteger(json) || (typeof json === "string" && /^-?\d{1,1300}$/.test(json));
  if (!isExact) refuse(path, "must be an integer, as a decimal string if it is above 2^53");
  const number = BigInt(json);
  const kept = signed ? BigInt.asIntN(bits, number) : BigInt.asUintN(bits, number);
  return kept === number ? number : refuse(path, "does not fit " + (signed ? "i" : "u") + bits);
}

function fromJson(json, extra, type, path) {
  switch (type.kind) {
    case "int":
      return (type.isBig ? BigInt : Number)(integerFrom(json, type, path));
    case "wide": {
      const digits = BigInt.asUintN(type.bits, integerFrom(json, type, path)).toString(16);
      return Buffer.from(digits.padStart(2 * Math.ceil(type.bits / 8), "0"), "hex");
    }
    case "bytes":
    case "byteList": {
      const bytes = Buffer.from(typeof json === "string" ? json : "", "hex");
      if (typeof json !== "string" || bytes.length * 2 !== json.length) refuse(path, "must be a string of hex digits, two to a byte");
      return type.kind === "bytes" ? bytes : [...bytes];
    }
    case "float":
      if (json === "NaN" && /^[\da-f]{1,16}$/.test(extra ?? "")) return { nan: BigInt.asUintN(type.bits, BigInt("0x" + extra)) };
      if (Number.isFinite(json) && Math.abs(json) >= ({ 16: 65520, 32: 2 ** 128 - 2 ** 103 }[type.bits] ?? Infinity)) refuse(path, "does not fit f" + type.bits);
      if (typeof json === "number" || ["NaN", "Infinity", "-Infinity", "-0"].includes(json)) return Number(json);
      return refuse(path, 'must be a number, "NaN", "Infinity", "-Infinity" or "-0"');
    case "enum": {
      const members = SCHEMA.enums[type.index];
      const member = members.find(([name]) => name === json);
      if (!member && typeof json === "string" && !/^-?\d/.test(json)) {
        refuse(path, "must be a number or one of " + members.slice(0, 20).map(([name]) => name).join(", "));
      }
      const exact = member && extra != null ? integerFrom(extra, type.base, path) : undefined;
      const isKept = exact !== undefined && BigInt(member[1]) <= exact && exact <= BigInt(member[2]);
      return fromJson(isKept ? extra : member ? member[1] : json, null, type.base, path);
    }
    case "list":
      if (!Array.isArray(json)) refuse(path, "must be an array");
      return json.map((item, index) => fromJson(item, extra?.[index], type.element, path + "[" + index + "]"));
    case "box":
      return json === null ? null : fromJson(json, extra, type.element, path);
    case "struct": {
      if (typeof json !== "object" || json === null || Array.isArray(json)) refuse(path, "must be an object");
      const used = new Set();
      const value = itemsFromJson(json, SCHEMA.structs[type.index], path && path + ".", used);
      const stray = Object.keys(json).find((key) => !key.startsWith("$") && !used.has(key));
      return stray === undefined ? value : refuse((path && path + ".") + stray, "is not a field here");
    }
    default:
      return typeof json === "boolean" ? json : refuse(path, "must be true or false");
  }
}

// What an unnamed field is if the JSON leaves it out.
function blankJson(type) {
  const { kind, length, element } = type;
  if (kind === "list") return Array.from({ length }, () => blankJson(element));
  return { bytes: "00".repeat(length), byteList: "00".repeat(length), struct: {}, bool: false }[kind] ?? 0;
}

function namesAny(json, items) {
  return items.some(({ key, variants }) => Object.hasOwn(json, key) || variants?.some((each) => namesAny(json, each.items)));
}

function itemsFromJson(json, items, prefix, used) {
  const value = {};
  const given = (key) => (Object.hasOwn(json, key) ? json[key] : undefined);
  for (const { key, property, type, magic, variants, isUnnamed } of items) {
    used.add(key);
    if (variants) value[property] = variantFromJson(json, given(key), variants, prefix, key, used);
    else if (magic) {
      if ((given(key) ?? toHex(magic)) !== toHex(magic)) refuse(prefix + key, "must be " + toHex(magic));
    } else if (given(key) === undefined && !isUnnamed) refuse(prefix + key, "is missing");
    else value[property] = fromJson(given(key) === undefined ? blankJson(type) : given(key), given("$" + key), type, prefix + key);
  }
  return value;
}

function variantFromJson(json, named, variants, prefix, key, used) {
  const candidates = variants.filter(({ name, items }) => (named === undefined ? namesAny(json, items) : name === named));
  if (named != null && candidates.length === 0) refuse(prefix + key, "must be one of " + variants.map(({ name }) => name).join(", "));
  const fitting = [];
  let fault;
  for (const { name, items } of candidates) {
    const keys = new Set();
    try {
      fitting.push({ keys, value: { $kind: name, ...itemsFromJson(json, items, prefix, keys) } });
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
      fault = error;
    }
  }
  if (fitting.length === 0 && fault) throw fault;
  // A variant that leaves some of the given fields out is not what was meant.
  const scores = fitting.map(({ keys }) => [...keys].filter((each) => Object.hasOwn(json, each)).length);
  const best = fitting.filter((_, index) => scores[index] === Math.max(...scores));
  for (const each of best[0]?.keys ?? []) used.add(each);
  if (best.length < 2) return best[0]?.value ?? null;
  return { ...best[0].value, $others: Object.fromEntries(best.map(({ value }) => [value.$kind, value])) };
}

function failureOf(error) {
  if (error instanceof Misfit) return error;
  if (!(error instanceof CodecError)) throw error;
  const path = openSpans.at(-1)?.path ?? "";
  const [, name] = error.field.split(".");
  const isInside = !name || name === "unnamed" || path.replace(/(\[\d+\])+$/, "").split(".").at(-1) === name;
  const field = isInside ? path || error.field : (path && path + ".") + name;
  return { field, offset: error.offset, message: error.message.slice(error.field.length + 2).replace(/ \(at byte \d+\)$/, "") };
}

function readRequest() {
  const text = files.readFileSync(0, "utf8");
  try {
    return JSON.parse(text);
  } catch {
    return refuse("value", "is not valid JSON");
  }
}

function serve(decode, encode) {
  const root = { kind: "struct", index: 0 };
  let answer;
  try {
    const request = readRequest();
    wantsSpans = request.spans;
    isOutline = typeof wantsSpans === "object";
    if ("value" in request) answer = { data: Buffer.from(encode(fromJson(request.value, null, root, ""))).toString("base64") };
    else if (isOutline) answer = { spans: outlineOf(decode(Buffer.from(request.data, "base64")), root) };
    else answer = { value: toJson(decode(Buffer.from(request.data, "base64")), root)[0], spans: wantsSpans ? spanList : undefined };
  } catch (error) {
    answer = { failure: failureOf(error) };
    if (isOutline) answer.spans = outlineUpTo(answer.failure.offset);
  }
  send(1, Buffer.from(JSON.stringify(answer)));
}
`;

export const LAYER_NAMES = [
  "SCHEMA",
  "Buffer",
  "Set",
  "Map",
  "JSON",
  ...(LAYER.match(/(?<=^(?:function|const|let|class) )\w+/gm) ?? []),
];
