/** How many items two texts or lists share at their start, and then at their end. */
export function sharedEnds(
  a: ArrayLike<string>,
  b: ArrayLike<string>,
): { start: number; end: number } {
  const most = Math.min(a.length, b.length);
  let start = 0;
  while (start < most && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < most && a[a.length - 1 - end] === b[b.length - 1 - end]) end++;
  return { start, end };
}
