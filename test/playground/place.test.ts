// Nothing that was typed is lost.

import { describe, expect, test } from "vitest";
import { CHROMIUM } from "../support/browser.ts";
import { drop, editor, linkTo, pick, seen, tab, toastOf, usePlayground, write } from "./driving.ts";

const { open } = await usePlayground();

describe.skipIf(!CHROMIUM)("what was typed", () => {
  test("comes back after an example, a file or a link, even through a reload", async () => {
    const page = await open();
    const source = seen(editor(page, "Source"));
    await seen(editor(page, "Output")).toContain("@fib");
    await write(page, "Source", "def mine() 1");
    await page.getByLabel("stdin").fill("my input");
    expect(await toastOf(page, () => pick(page, "Examples", "A template"))).toContain("Go back");
    await drop(page, "a.py", "print('dropped')");
    await source.toContain("dropped");
    await write(page, "Source", "# at the last moment");
    // The link is opened from another view, and was copied with the end of its sentence.
    await tab(page, "Grading").click();
    await page.evaluate(`location.hash = "${linkTo("code", { source: "def linked() 1" })})."`);
    await source.toBe("def linked() 1");

    await page.reload();
    await page.goBack();
    await tab(page, "Code").click();
    await source.toBe("# at the last moment");
    await page.goBack();
    await source.toContain("template");
    await page.goBack();
    await seen(editor(page, "Output")).toContain("@mine");
    expect(await page.getByLabel("stdin").inputValue()).toBe("my input");
    await write(page, "Source", "def edited() 1");
    await page.goForward();
    await source.toContain("template");
    await page.goBack();
    await source.toBe("def edited() 1");
  });

  test("stays when another language takes the place of an example", async () => {
    const page = await open(linkTo("code", { stdin: "7 8", target: "aarch64" }));
    const values = (...labels: string[]) =>
      Promise.all(labels.map((label) => page.getByLabel(label, { exact: true }).inputValue()));
    await page.getByLabel("Language").selectOption("c");
    await seen(editor(page, "Source")).toContain("#include");
    expect(await values("stdin", "Target")).toEqual(["7 8", "aarch64"]);
    await page.getByLabel("Compiler flags").fill("-Wall");
    await page.getByLabel("Language").selectOption("cpp");
    await seen(editor(page, "Source")).toContain("template");
    expect(await values("stdin", "Compiler flags")).toEqual(["7 8", "-Wall"]);
  });

  test("outlasts a reload when it is too large for a link", async () => {
    const page = await open("grading");
    await page
      .locator("input[type=file]")
      .first()
      .setInputFiles({
        name: "large.c",
        mimeType: "text/plain",
        buffer: Buffer.from("// a long file\n".repeat(80_000)),
      });
    await seen(editor(page, "Solution")).toContain("a long file");
    await page.reload();
    await seen(editor(page, "Solution")).toContain("a long file");
  });

  test("is in the address when the browser stores nothing, or else leaving asks first", async () => {
    const page = await open();
    await page.addInitScript(() => {
      const get = () => {
        throw new DOMException("Access is denied", "SecurityError");
      };
      for (const name of ["localStorage", "sessionStorage"])
        Object.defineProperty(window, name, { get });
    });
    const asked: string[] = [];
    page.on("dialog", (dialog) => void (asked.push(dialog.type()), dialog.accept()));
    await page.reload();
    await write(page, "Source", "def kept() 1");
    await page.waitForURL(/#code\/./);
    await page.reload();
    await seen(editor(page, "Output")).toContain("@kept");
    expect(asked).toEqual([]);
    await tab(page, "Grading").click();
    await page.reload();
    expect(asked).toEqual(["beforeunload"]);
  });
});
