/** The formats of a definition that can be decoded alone; first those that no other mentions. */
export function formatsIn(source: string): string[] {
  const code = source.replace(/"(?:[^"\\\n]|\\.)*"|#.*/g, "");
  const names = Array.from(
    code.matchAll(/^\uFEFF?format[ \t]+([^\s:[]+)[ \t]*:/gm),
    ([, name = ""]) => name,
  );
  const mentions = new Map<string, number>();
  for (const [word] of code.matchAll(/[\p{L}\p{N}_]+/gu))
    mentions.set(word, (mentions.get(word) ?? 0) + 1);
  const isUsed = (name: string): number => Number((mentions.get(name) ?? 0) > 1);
  return [...new Set(names)].sort((a, b) => isUsed(a) - isUsed(b));
}
