export const example = (line: string): string => `\nExample:\n  ${line}`;
