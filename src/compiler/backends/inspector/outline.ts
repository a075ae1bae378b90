// The part of the inspector that answers `"spans": {"around": byte}`.
//
// A large file has millions of fields, and a reader looks at a few. So lists are thinned while they
// are decoded: what stays is the start of the input, the start of each list, and what lies near
// that byte and just after it. Each span that stays says what its field holds.

export const OUTLINE = String.raw`
const OUTLINED = { run: 10000, ofEachList: 16, bitsBefore: 8192, most: 50000, bytes: 32 };
// By depth: an open element's index in its list, and its place in spanList.
const openElements = [];
let isOutline = false;
let outlineBudget = OUTLINED.run;

// A span that has just closed is followed only by those inside it.
function thinOut(span, index, place) {
  const focus = 8 * wantsSpans.around;
  const isNear = span.bitOffset <= focus + 7 && span.bitOffset + span.bitLength > focus - OUTLINED.bitsBefore;
  if (isNear && place < 2 * OUTLINED.most) outlineBudget = Math.max(outlineBudget, spanList.length + OUTLINED.run);
  else if (place >= OUTLINED.most || (place >= outlineBudget && index >= OUTLINED.ofEachList)) spanList.length = place;
}

function memberOf(value, items, wanted) {
  for (const { key, property, type, magic, variants } of items) {
    const held = value[property];
    if (key === wanted && !variants) return magic ? [magic, { kind: "bytes" }] : [held, type];
    const found = variants && held && memberOf(held, variants.find(({ name }) => name === held.$kind).items, wanted);
    if (found) return found;
  }
}

function outlineOf(root, rootType) {
  const known = new Map([["", [root, rootType]]]);
  // A field that is read several times holds only the last reading.
  for (const [path, span] of new Map(spanList.map((each) => [each.path, each]))) {
    const [, parent, index, key] = /^(.*?)(?:\[(\d+)\]|\.?([^.[\]]+))$/.exec(path) ?? [];
    const [outer, outerType] = known.get(parent) ?? [];
    if (outer == null) continue;
    const isMember = key && outerType.kind === "struct";
    let [value, type] = (isMember ? memberOf(outer, SCHEMA.structs[outerType.index], key) : [outer[index], outerType.element]) ?? [];
    while (type?.kind === "box") type = type.element;
    if (value == null || !type) continue;
    known.set(path, [value, type]);
    span.kind = { wide: "int", byteList: "bytes", struct: "format" }[type.kind] ?? type.kind;
    if (span.kind === "list" || span.kind === "bytes") span.length = value.length;
    if (span.kind === "bytes") span.value = toHex(value.slice(0, OUTLINED.bytes));
    else if (span.kind !== "list" && span.kind !== "format") span.value = toJson(value, type)[0];
  }
  return spanList;
}

// The fields that were being read reach as far as the fault.
function outlineUpTo(offset) {
  for (const span of openSpans) span.bitLength = Math.max(8 * offset - span.bitOffset, 0);
  return spanList;
}
`;
