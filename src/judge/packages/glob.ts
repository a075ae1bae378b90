/** `*` stands for any part of one name, and `{a,b}` for either. A folder's name matches all that is in it. */
export function matcherOf(pattern: string): RegExp {
  const source = pattern
    .replace(/\/$/, "")
    .replace(/\*+/g, "*")
    .replace(/\{[^{}]*\}|[^{]|\{/g, (piece) => {
      const literal = (text: string): string =>
        text.replace(/[^\w/]/g, (sign) =>
          sign === "*" ? "[^/]*" : `[${sign.replace(/[\\\]^]/, "\\$&")}]`,
        );
      return piece.length > 1
        ? `(?:${piece.slice(1, -1).split(",").map(literal).join("|")})`
        : literal(piece);
    });
  return new RegExp(`^${source}(?:/|$)`);
}
