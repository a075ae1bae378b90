// A server and a browser for one test file, and a fresh page for each test.

import type { BrowserContextOptions, Locator, Page, Route } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { pack } from "../../src/playground/link.ts";
import { CHROMIUM, launchBrowser } from "../support/browser.ts";
import { type Env, startServer } from "../support/kiln.ts";

const SLOWDOWN = Number(process.env.SLOWDOWN ?? 1);

export async function usePlayground(env: Env = {}) {
  const [server, browser] = CHROMIUM ? await Promise.all([startServer(env), launchBrowser()]) : [];
  afterAll(() => Promise.all([browser?.close(), server?.remove()]));

  /** Any page fails its test by throwing, by breaking its policy, or by loading from elsewhere. */
  async function open(fragment = "", options: BrowserContextOptions = {}): Promise<Page> {
    const page = await browser!.newPage({ viewport: { width: 1360, height: 820 }, ...options });
    page.setDefaultTimeout(60_000);
    // A slow page shows races that a quick one hides.
    const devTools = await page.context().newCDPSession(page);
    await devTools.send("Emulation.setCPUThrottlingRate", { rate: SLOWDOWN });
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("console", (message) => {
      const text = message.text();
      // Typing over a selection, Chromium itself tries to keep its style, with no script involved.
      const isOfEditing =
        text.startsWith("Applying inline style") && !message.location().url.includes("/assets/");
      if (!isOfEditing && !text.startsWith("Failed to load resource")) faults.push(text);
    });
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== server!.url) faults.push(request.url());
    });
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(`${server!.url}/#${fragment}`);
    return page;
  }
  return { server: server!, open };
}

export function linkTo(view: string, state: Record<string, string>): string {
  return `${view}/${pack(state, { never: "equal" })}`;
}

export const editor = (page: Page, name: string) =>
  page.getByRole("textbox", { name, exact: true });
export const pane = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
export const tab = (page: Page, name: string) => page.getByRole("tab", { name });

/** Polls the text of all that the locator finds, joined by spaces. */
export function seen(locator: Locator) {
  return expect.poll(async () => (await locator.allTextContents()).join(" "), { timeout: 60_000 });
}

/** A message goes after a few seconds, so the page itself listens for the one that `act` causes. */
export async function toastOf(page: Page, act: () => Promise<unknown>): Promise<string> {
  const next = await page.locator(".toast").evaluateHandle((toast) => ({
    text: new Promise<string>((resolve) => {
      const observer = new MutationObserver(() => toast.textContent && resolve(toast.textContent));
      observer.observe(toast, { childList: true, characterData: true, subtree: true });
    }),
  }));
  await act();
  return next.evaluate(({ text }) => text);
}

/** The browser answers before the page has its new size. */
export async function resize(page: Page, width: number, height: number): Promise<void> {
  await page.setViewportSize({ width, height });
  await page.waitForFunction(([w, h]) => innerWidth === w && innerHeight === h, [width, height]);
}

/** Keeps the requests that match waiting, until the function that it gives is called. */
export async function hold(page: Page, url: string): Promise<() => void> {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(url, (route) => released.then(() => route.fallback()));
  return release;
}

/** Answers the requests that match by `fail`, until the function that it gives is called. */
export async function disrupt(page: Page, url: string, fail: (route: Route) => Promise<void>) {
  let isOver = false;
  await page.route(url, (route) => (isOver ? route.fallback() : fail(route)));
  return () => void (isOver = true);
}

export async function write(page: Page, name: string, text: string): Promise<void> {
  await editor(page, name).focus();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

export async function pick(page: Page, menu: string, item: string): Promise<void> {
  await button(page, menu).click();
  await page.getByRole("menu").getByText(item).first().click();
}

/** The page reads the file later, so wait for what it shows before going on. */
export async function drop(page: Page, name: string, content: string | Uint8Array): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    ([name, bytes]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    [name, [...Buffer.from(content)]] as const,
  );
  await page.locator("h1").dispatchEvent("drop", { dataTransfer });
}
