// A listing in Compiler Explorer's form. It is written where the lines are made, since parsing and
// rewriting megabytes would hold up the API for longer than the listing takes.

import type { LabelUse, Line, Place } from "./listing.ts";

const UNSAFE = /[^ !#-[\]-~]/;
/** Pieces that are joined soon die young, which spares the collector most of its work. */
const LINES_TO_A_PART = 256;

/**
 * The JSON of `{asm, labelDefinitions}`, in parts. `main` is the file that places leave unnamed.
 * `JSON.stringify` would take three times as long.
 */
export function* explorerJson(lines: readonly Line[], main: string): Generator<string> {
  const definitions = new Map<string, number>();
  let [json, place, source]: [string, Place | undefined, string] = ['{"asm":[', undefined, "null"];
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] as Line;
    const { text, defines, uses, address, bytes } = line;
    if (defines) definitions.set(defines, index + 1);
    if (line.source !== place) source = sourceOf((place = line.source), main);
    json += `${index > 0 ? ',{"text":' : '{"text":'}${quoted(text)},"source":${source}`;
    if (address !== undefined) json += `,"address":${address}`;
    if (bytes !== undefined) json += `,"opcodes":${JSON.stringify(bytes.split(" "))}`;
    json += uses ? `,"labels":[${uses.map(labelOf).join()}]}` : ',"labels":[]}';
    if (index % LINES_TO_A_PART > 0) continue;
    yield json;
    json = "";
  }
  const members = Array.from(definitions, ([label, line]) => `${quoted(label)}:${line}`);
  yield `${json}],"labelDefinitions":{${members.join()}}}`;
}

function sourceOf(place: Place | undefined, main: string): string {
  if (!place) return "null";
  const { file, line, column } = place;
  const end = column === undefined ? "}" : `,"column":${column}}`;
  return `{"file":${file === main ? "null" : quoted(file)},"line":${line}${end}`;
}

function labelOf({ label, column, endColumn }: LabelUse): string {
  return `{"name":${quoted(label)},"range":{"startCol":${column},"endCol":${endColumn}}}`;
}

function quoted(text: string): string {
  return UNSAFE.test(text) ? JSON.stringify(text) : `"${text}"`;
}
