import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { CHROMIUM } from "../support/browser.ts";
import { ROOT, temporaryFolder } from "../support/kiln.ts";
import { button, drop, editor, linkTo, pane, pick, seen, usePlayground, write } from "./driving.ts";

const { open } = await usePlayground();

const field = (page: Page, path: string) => page.locator(`[data-path="${path}"]`);
const byte = (page: Page, at: number) => page.locator(`.digits [data-at="${at}"]`);
const selected = (page: Page) => page.getByRole("treeitem", { selected: true });
const status = (page: Page) => pane(page, "Bytes").locator("footer");
const fixture = (name: string) => readFileSync(join(ROOT, "test/fixtures/files", name));

describe.skipIf(!CHROMIUM)("the Formats view", () => {
  test("draws a definition, and reads pasted hex with it", async () => {
    const page = await open("formats");
    await write(page, "Definition", "format Pair:\n  left :u4\n  right :u12\n  name :[3]u8");
    await seen(editor(page, "Diagram")).toMatch(/Pair \(5 bytes\).*\| left {2}\| +right +\|/);
    await button(page, "Paste hex").click();
    await page.keyboard.insertText("0x12, 0x34, 61 62 63 ff");
    await seen(page.locator(".tree .value")).toBe('1 564 "abc"');
    await seen(status(page)).toContain("1 byte left over");

    await page.keyboard.insertText(" xy");
    await seen(page.getByRole("alert")).toBe("Line 1 of the hex: “xy” is not hexadecimal");
    await write(page, "Definition", "format Pair:\n  left :u4 +");
    await seen(page.locator(".diagnostics")).toContain("error");
  });

  test("lights a field's bytes and a byte's field, by mouse and by keyboard", async () => {
    const page = await open("formats");
    await field(page, "chunks[0].type").hover();
    await seen(page.locator(".digits .hovered")).toBe("49 48 44 52");
    await byte(page, 23).hover();
    await seen(page.locator(".tree .hovered .name")).toBe("height");

    // This one is folded away.
    await byte(page, 45).click();
    await seen(selected(page)).toMatch(/^green\s*72 0x48/);
    await page.keyboard.press("ArrowRight");
    await seen(status(page)).toBe("chunks[1].palette[1].blue · 1 byte at byte 46 (0x2e)");
    await page.getByRole("tree").focus();
    await page.keyboard.press("ArrowLeft");
    await seen(page.locator(".digits .selected")).toBe("d9 48 0f");
    await page.keyboard.press("ArrowLeft");
    await seen(selected(page)).toContain("red: 217  green: 72  blue: 15");
  });

  test.each([390, 1360])("points at the byte of a failure, %i pixels wide", async (width) => {
    const page = await open("formats", { viewport: { width, height: 820 } });
    const png = fixture("indexed.png");
    await drop(page, "cut.png", png.subarray(0, 205));
    await seen(page.getByRole("alert")).toMatch(
      /^chunks\[6\]\.\w+: the input ends too soon at byte \d+/,
    );

    png[png.length - 1] ^= 1;
    await drop(page, "wrong-crc.png", png);
    await seen(page.getByRole("alert")).toMatch(/^chunks\[10\]\.crc: .* at byte 349 /);
    await seen(page.locator(".digits .fault")).toBe("ae");
    await seen(page.locator(".tree .fault")).toContain("ae 42 60 83");

    await drop(page, "empty.png", "");
    await seen(pane(page, "Fields")).toContain("Drop a file here");
  });

  test("reads each example, and keeps a small file in the link", async () => {
    const page = await open("formats");
    for (const [example, value] of [
      ["WAV", "pcm"],
      ["Start your own", "celsius"],
      ["pcap", "65535"],
    ]) {
      await pick(page, "Examples", example);
      await seen(page.locator(".tree:not(.stale) .value")).toContain(value);
      expect(await page.getByRole("alert").count()).toBe(0);
    }
    await drop(
      page,
      "Wave.BGN",
      `\uFEFF${readFileSync(join(ROOT, "examples/formats/wav.bgn"), "utf8").replaceAll("\n", "\r\n")}`,
    );
    await drop(page, "stereo.wav", fixture("stereo.wav"));
    await seen(field(page, "chunks[0].encoding.channels").locator(".value")).toBe("2");
    await button(page, "Share").click();
    const other = await open(await page.evaluate(() => location.hash.slice(1)));
    await seen(field(other, "chunks[0].encoding.channels").locator(".value")).toBe("2");
  });

  test("a byte's element stays that byte's when the rows are laid out anew", async () => {
    const page = await open("formats");
    const element = await byte(page, 17).elementHandle();
    await page.setViewportSize({ width: 390, height: 820 });
    await page.locator(".hex.columns-8").waitFor();
    expect(await element?.getAttribute("data-at")).toBe("17");
  });

  test("draws only what is in sight of 10 MB, and loads the fields of any byte", async () => {
    const count = 2 ** 17;
    const data = Buffer.alloc(80 * count);
    for (let index = 0; index < count; index++) data.writeUInt32BE(index, 80 * index);
    const path = join(temporaryFolder(), "large.bin");
    writeFileSync(path, data);
    const source =
      "format Log:\n  records :[..]Record\nformat Record:\n  id :u32\n  pair :[2]u16\n  rest :[72]u8";
    const page = await open(linkTo("formats", { source, hex: "" }));
    await page.locator("input[type=file]").setInputFiles(path);
    await seen(field(page, "records")).toContain(`${count} elements`);
    await seen(pane(page, "Bytes")).toContain("large.bin · 10.0 MiB · too large for a link");

    // Eight bytes to a row are more rows than a browser can lay out.
    for (const [width, columns] of [
      [1360, 16],
      [390, 8],
    ]) {
      await page.setViewportSize({ width, height: 820 });
      await page.locator(`.hex.columns-${columns}`).waitFor();
      await page.getByLabel("Hex view").press("Home");
      await byte(page, 0).waitFor();
      await page.getByLabel("Hex view").press("End");
      await byte(page, data.length - 77).click();
      await seen(selected(page)).toContain(`id${count - 1}`);
      expect(await page.locator("*").count()).toBeLessThan(2000);
    }

    await page.getByRole("tree").press("Home");
    await page.getByRole("tree").evaluate((tree) => tree.scrollTo(0, 22 * 1660));
    const gap = page.getByRole("treeitem", { name: "open to load" });
    const first = await gap.getAttribute("data-path");
    await gap.click();
    await seen(field(page, `${first}`)).toContain(`id: ${first?.replace(/\D/g, "")}`);

    await pick(page, "Examples", "WAV");
    await seen(page.locator(".tree .value")).toContain("pcm");
    await page.goBack();
    await seen(pane(page, "Bytes")).toContain("large.bin · 10.0 MiB");
  });
});
