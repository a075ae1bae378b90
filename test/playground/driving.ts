// A server and a browser for one test file, and a fresh page for each test.

import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { pack } from "../../src/playground/link.ts";
import { CHROMIUM, launchBrowser } from "../support/browser.ts";
import { type Env, startServer } from "../support/kiln.ts";

export async function usePlayground(env: Env = {}) {
  const [server, browser] = CHROMIUM ? await Promise.all([startServer(env), launchBrowser()]) : [];
  afterAll(() => Promise.all([browser?.close(), server?.remove()]));

  /** Any page fails its test by throwing, by breaking its policy, or by loading from elsewhere. */
  async function open(fragment = "", options: BrowserContextOptions = {}): Promise<Page> {
    const page = await browser!.newPage({ viewport: { width: 1360, height: 820 }, ...options });
    page.setDefaultTimeout(60_000);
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

export async function write(page: Page, name: string, text: string): Promise<void> {
  await editor(page, name).focus();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

export async function pick(page: Page, menu: string, item: string): Promise<void> {
  await button(page, menu).click();
  await page.getByRole("menu").getByText(item).first().click();
}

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
