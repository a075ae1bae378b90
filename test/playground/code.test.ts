import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CHROMIUM } from "../support/browser.ts";
import {
  button,
  drop,
  editor,
  hold,
  linkTo,
  pane,
  pick,
  resize,
  seen,
  tab,
  usePlayground,
  write,
} from "./driving.ts";

const { open } = await usePlayground();

describe.skipIf(!CHROMIUM)("the Code view", () => {
  test("shows IR, assembly for each target and generated source, as the source is typed", async () => {
    const page = await open();
    const output = editor(page, "Output");
    await seen(output).toContain("define i64 @fib(i64 %n)");
    await write(page, "Source", "");
    await page.keyboard.type("def scale(x) x * 1234");
    await seen(output).toContain("mul i64 %x, 1234");

    await tab(page, "Assembly").click();
    const multiplies = {
      x86_64: /imulq/,
      aarch64: /mul +x/,
      riscv64: /mul +a/,
      wasm32: /i64\.mul/,
    };
    for (const [target, instruction] of Object.entries(multiplies)) {
      await page.getByLabel("Target").selectOption(target);
      await seen(output).toMatch(instruction);
    }
    await page.getByLabel("Target").selectOption("x86_64");
    await pick(page, "What is shown", "Intel syntax");
    await seen(output).toMatch(/imul +rax/);

    await tab(page, "Generated").click();
    await page.getByLabel("Generated language").selectOption("python");
    await seen(output.locator(".tint")).toContain("def scale(");
    await page.getByLabel("Generated language").selectOption("ast");
    await seen(output).toContain('"scale"');
  });

  test("lights the output of a source line, and the source of an output line", async () => {
    const page = await open();
    const [source, output] = [editor(page, "Source"), editor(page, "Output")];
    await output.getByText("%slttmp = icmp").first().hover();
    await seen(source.locator(".lit")).toBe("  if n < 2 then");
    await source.getByText("fib(n - 1)").hover();
    await seen(output.locator(".lit")).toMatch(/^ +%subtmp = sub .* %calltmp, %calltmp2$/);

    // By keyboard too, and the other side scrolls there.
    await page.mouse.move(0, 0);
    await resize(page, 1360, 400);
    await source.focus();
    for (const key of ["Control+End", "ArrowUp", "ArrowUp"]) await page.keyboard.press(key);
    await seen(output.locator(".lit")).toContain("@printdln");
    await expect
      .poll(async () => (await output.locator(".lit").first().boundingBox())?.y)
      .toBeLessThan(380);
  });

  test("underlines an error in its place, and keeps the last output meanwhile", async () => {
    const page = await open();
    await seen(editor(page, "Output")).toContain("@fib");
    await write(page, "Source", 'def main() { prints("🔥🔥") missing(1) }');
    await seen(page.locator(".cm-lintRange-error")).toBe("missing");
    await seen(page.locator(".stale")).toContain("@fib");
    await page.getByRole("button", { name: "unknown function" }).click();
    await page.keyboard.type("printd(1) # ");
    await page.keyboard.press("End");
    await page.keyboard.insertText("\n}");
    await seen(editor(page, "Output")).toContain("@printd(i64 1)");
    expect(await page.locator(".cm-lintRange, .stale").count()).toBe(0);

    await drop(page, "WINDOWS.C", "\uFEFFint main(void) {\r\n  return nowhere;\r\n}\r\n");
    await seen(page.locator(".cm-lintRange-error")).toBe("nowhere");
    expect(await page.getByLabel("Language").inputValue()).toBe("c");
  });

  test("finds a file's language even before the server has listed them", async () => {
    const page = await open();
    const release = await hold(page, "**/v1/languages");
    await page.reload();
    await drop(page, "early.c", "int early;");
    await page.evaluate("new Promise(requestAnimationFrame)");
    release();
    await seen(editor(page, "Source")).toBe("int early;");
    await expect.poll(() => page.getByLabel("Language").inputValue()).toBe("c");
  });

  test("draws a function's blocks and jumps", async () => {
    const page = await open();
    await tab(page, "Flow graph").click();
    await seen(page.locator(".block .name")).toBe("entry then else ifcont");
    await seen(page.locator(".jump")).toBe("true false  ");
    const tops = await page
      .locator(".block")
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().top));
    expect(tops[0] < tops[2] && tops[2] < tops[3]).toBe(true);
    await page.locator(".block .row", { hasText: "%addtmp = add" }).hover();
    await seen(editor(page, "Source").locator(".lit")).toContain("fib(n - 1)");
    await page.getByLabel("Function").selectOption("main");
    await seen(page.locator(".block .name")).toBe("entry loop afterloop");
  });

  test("runs with stdin, and gives the verdict, time and memory", async () => {
    const page = await open();
    await page.getByLabel("stdin").fill("6");
    await page.keyboard.press("Control+Enter");
    await seen(page.getByRole("log")).toBe("1\n1\n2\n3\n5\n8\n");
    await seen(pane(page, "Run").getByRole("status")).toMatch(/^Accepted\d+ ms · [\d.]+ [KM]iB$/);
    await write(page, "Source", "def main() 1 / (readd() - 6)");
    await button(page, "Run").click();
    await seen(pane(page, "Run")).toMatch(/Runtime error.*division by zero.*status 70/s);

    const chosen = page.waitForEvent("filechooser");
    await button(page, "Open a file").press("Enter");
    const buffer = Buffer.from(
      "def main() { for i = 0, i < 500 in printdln(i) 1 / (readd() - 6) }",
    );
    await (await chosen).setFiles({ name: "LONG.MC", mimeType: "text/plain", buffer });
    await seen(editor(page, "Source")).toContain("500");
    await button(page, "Run").click();
    await seen(page.getByRole("log")).toMatch(/499.*status 70/s);
    const below = (log: Element) => log.scrollHeight - log.scrollTop - log.clientHeight;
    expect(await page.getByRole("log").evaluate(below)).toBeLessThan(2);
  });

  test("downloads an artifact as it is, and not as it is listed", async () => {
    const page = await open();
    const download = async (item: string) => {
      const [file] = await Promise.all([
        page.waitForEvent("download"),
        pick(page, "Download", item),
      ]);
      return [file.suggestedFilename(), readFileSync(await file.path(), "latin1")];
    };
    expect(await download("LLVM IR")).toEqual([
      "main.ll",
      expect.stringContaining("source_filename"),
    ]);
    expect(await download("Executable")).toEqual(["main", expect.stringMatching(/^.ELF/)]);
    await pick(page, "Examples", "WAV");
    expect((await download("Executable"))[1]).toMatch(/^.ELF/);
  });

  test("never shows a slow answer over a newer one", async () => {
    const page = await open();
    await seen(editor(page, "Output")).toContain("@fib");
    // The answer has arrived and cannot be aborted any more; the page just gets it late.
    await page.evaluate(() => {
      Response.prototype.json = async function () {
        const answer = JSON.parse(await this.text());
        if (answer.artifact?.text.includes("@slow"))
          await new Promise((release) => Object.assign(window, { release }));
        return answer;
      };
    });
    await write(page, "Source", "def slow() 1");
    await expect.poll(() => page.evaluate(() => "release" in window)).toBe(true);
    await write(page, "Source", "def quick() 2");
    await seen(editor(page, "Output")).toContain("@quick");
    await page.evaluate("release(), new Promise(requestAnimationFrame)");
    expect(await editor(page, "Output").textContent()).toContain("@quick");
  });

  // It waits for a dozen compilers in turn.
  test("highlights every example, which compiles and runs", { timeout: 300_000 }, async () => {
    const page = await open();
    await seen(editor(page, "Output")).toContain("@fib");
    await button(page, "Examples").click();
    const items = await page.getByRole("menuitem").allTextContents();
    await page.keyboard.press("Escape");
    expect(items.length).toBeGreaterThanOrEqual(8);
    for (const item of items) {
      await button(page, "Examples").click();
      await page.getByRole("menuitem", { name: item }).click();
      await seen(editor(page, "Source").locator(".t-keyword")).not.toBe("");
      await expect.poll(() => page.locator("[aria-busy=true]").count()).toBe(0);
      expect(await page.locator(".notice, .diagnostics li").allTextContents(), item).toEqual([]);
      // Go first builds its whole standard library.
      if (/(Go|Binary format)$/.test(item)) continue;
      await button(page, "Run").click();
      await seen(page.locator(".badge")).toBe("Accepted");
    }
  });

  test("says so when a link names a language that the server lacks", async () => {
    const page = await open(linkTo("code", { language: "cobol" }));
    await seen(page.getByRole("alert")).toContain("does not have the language “cobol”");
  });
});
