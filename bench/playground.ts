// The playground in Chromium, timed by the page's own clock.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { CHROMIUM, launchBrowser } from "../test/support/browser.ts";
import { program } from "./programs.ts";
import type { Bench } from "./race.ts";
import { quantile, row } from "./report.ts";

const ROUNDS = 40;
const KEY_GAP_MS = 120;
const TYPING_TARGET_MS = 100;
const FILE_BYTES = 10 * 2 ** 20;

/** Resolves with the time from the next keystroke until a frame that shows `text` is drawn. */
const untilShown = (text: string): string => `void (window.shown = new Promise((resolve) => {
  let start;
  addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
  const output = document.querySelector('.cm-content[aria-label="Output"]');
  new MutationObserver((_, observer) => {
    if (!output.textContent.includes(${JSON.stringify(text)})) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  }).observe(output, { subtree: true, childList: true, characterData: true });
}))`;

/** Jumps to another part of the file in each frame, and gives the frames' times. */
const SCROLLING = `(async () => {
  const [hex, times] = [document.querySelector(".hex"), []];
  for (let frame = 0, last; frame <= 120; frame++) {
    hex.scrollTop = (hex.scrollHeight * frame) / 120;
    const now = await new Promise(requestAnimationFrame);
    if (last) times.push(now - last);
    last = now;
  }
  return times;
})()`;

function report(work: string, samples: readonly number[], targetMs?: number): void {
  const median = quantile(samples, 0.5);
  const shown = `${median.toFixed(1)} ms (${quantile(samples, 0.99).toFixed(1)})`;
  const target = targetMs && `at most ${targetMs} ms: ${median <= targetMs ? "met" : "MISSED"}`;
  row(work, "", shown, "", "", target || "");
}

/** Each round types a new number at the top of a new program, so the cache never answers. */
async function typing(page: Page, { random }: Bench): Promise<number[]> {
  const samples: number[] = [];
  await page.getByText("define i64").first().waitFor();
  await page.getByRole("textbox", { name: "Source" }).focus();
  for (let round = -ROUNDS / 10; round < ROUNDS; round++) {
    const number = `${1000 + random(9000)}`;
    await page.keyboard.press("Control+a");
    await page.keyboard.insertText(`def scale(x) x * \n${program(5, random)}`);
    await page.keyboard.press("Control+Home");
    await page.keyboard.press("End");
    await page.keyboard.type(number.slice(0, -1), { delay: KEY_GAP_MS });
    await page.evaluate(untilShown(`mul i64 %x, ${number}`));
    await page.keyboard.press(number.slice(-1));
    const ms = await page.evaluate<number>("window.shown");
    if (round >= 0) samples.push(ms);
  }
  return samples;
}

/** The packets of the page's own example, over and over. */
async function largeCapture(page: Page, { folder }: Bench): Promise<string> {
  await page.getByRole("tab", { name: "Formats" }).click();
  await page.getByRole("button", { name: "Examples" }).click();
  await page.getByRole("menuitem", { name: "pcap" }).click();
  await page.getByRole("button", { name: "Paste hex" }).click();
  const hex = await page.getByRole("textbox", { name: "Hex" }).inputValue();
  const sample = Buffer.from(hex.replace(/\s/g, ""), "hex");
  const packets = sample.subarray(24);
  const rest = Buffer.alloc(packets.length * Math.ceil(FILE_BYTES / packets.length), packets);
  const path = join(folder, "large.pcap");
  writeFileSync(path, Buffer.concat([sample, rest]));
  return path;
}

export async function benchPlayground(bench: Bench): Promise<void> {
  if (!CHROMIUM) return;
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({ viewport: { width: 1360, height: 820 } });
    await page.goto(bench.url);
    report(
      "Playground: last keystroke to IR on screen",
      await typing(page, bench),
      TYPING_TARGET_MS,
    );

    const path = await largeCapture(page, bench);
    await page.getByText("2 elements").waitFor();
    const start = performance.now();
    await page.locator("main:visible input[type=file]").setInputFiles(path);
    await page.getByText(/\d{6} elements/).waitFor();
    report("Playground: opening a 10 MiB capture, once", [performance.now() - start]);
    report("Playground: a frame while scrolling it", await page.evaluate<number[]>(SCROLLING));
  } finally {
    await browser.close();
  }
}
