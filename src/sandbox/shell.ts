// Words for dash, which reads them as text whatever they hold.

export function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

export function commandLine(words: readonly string[]): string {
  return words.map(quoted).join(" ");
}

/** Sets variables and "$@", for the script that follows. */
export function preamble(
  variables: Readonly<Record<string, string>>,
  args: readonly string[],
): string {
  const assignments = Object.entries(variables).map(([name, text]) => `${name}=${quoted(text)}; `);
  return `${assignments.join("")}set -- ${commandLine(args)}\n`;
}
