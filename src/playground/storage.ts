// The browser's storage, which its user may have switched off, and which can be full.

export type Lifetime = "tab" | "device";

const storageOf = (lifetime: Lifetime): Storage =>
  lifetime === "tab" ? sessionStorage : localStorage;

export function recall(lifetime: Lifetime, name: string): string | undefined {
  try {
    return storageOf(lifetime).getItem(name) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Says whether it could. An empty text is not kept, and a failure leaves no older one behind. */
export function keep(lifetime: Lifetime, name: string, text: string): boolean {
  try {
    storageOf(lifetime).removeItem(name);
    if (text) storageOf(lifetime).setItem(name, text);
    return true;
  } catch {
    return !text;
  }
}
