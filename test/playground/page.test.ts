import { describe, expect, test } from "vitest";
import { CHROMIUM } from "../support/browser.ts";
import { environment, KILN, run } from "../support/kiln.ts";
import {
  button,
  disrupt,
  editor,
  hold,
  linkTo,
  pick,
  seen,
  tab,
  toastOf,
  usePlayground,
  write,
} from "./driving.ts";

const { server, open } = await usePlayground();

const addKey = async (...args: string[]) =>
  (
    await run(KILN, ["keys", "add", ...args], {
      env: environment({ KILN_DATA_DIR: server.dataDir }),
    })
  ).stdout.trim();

describe.skipIf(!CHROMIUM)("the page", () => {
  test("has a policy that a browser enforces, and serves only its own assets", async () => {
    const answer = await fetch(server.url);
    expect(answer.headers.get("content-security-policy")).toMatch(
      /^default-src 'none'; script-src 'self';(?!.*unsafe)/,
    );
    const script = /src="(.*?)"/.exec(await answer.text())?.[1];
    const sizeOf = async (encoding: string) =>
      (
        await (
          await fetch(`${server.url}/${script}`, { headers: { "accept-encoding": encoding } })
        ).text()
      ).length;
    expect(await sizeOf("identity")).toBe(await sizeOf("gzip"));
    for (const name of ["missing.js", "index.html", "..%2Fkiln.js"])
      expect((await fetch(`${server.url}/assets/${name}`)).status, name).toBe(404);

    const page = await open();
    page.removeAllListeners("console");
    await expect(page.evaluate('document.body.innerHTML = "<b>"')).rejects.toThrow("TrustedHTML");
  });

  test("shares one view in a link, and keeps the others through a reload", async () => {
    const page = await open("grading", { permissions: ["clipboard-read", "clipboard-write"] });
    await write(page, "Solution", "// my secret");
    await tab(page, "Code").click();
    await write(page, "Source", "# 窯 🔥\ndef cube(x) x * x * x");
    await tab(page, "Assembly").click();
    await page.getByLabel("Target").selectOption("wasm32");
    expect(await toastOf(page, () => button(page, "Share").click())).toBe("Link copied");

    const other = await open(
      new URL(await page.evaluate("navigator.clipboard.readText()")).hash.slice(1),
    );
    await seen(editor(other, "Source")).toContain("# 窯 🔥");
    await seen(editor(other, "Output")).toMatch(/cube:.*i64\.mul/);
    await tab(other, "Grading").click();
    await seen(editor(other, "Solution")).toContain("has a bug");

    await page.reload();
    await seen(editor(page, "Source")).toContain("def cube");
    await tab(page, "Grading").click();
    await seen(editor(page, "Solution")).toBe("// my secret");
    const damaged = `${server.url}/#${linkTo("code", { source: "def cut() 1" }).slice(0, -6)}`;
    expect(await toastOf(page, () => page.goto(damaged))).toContain("This link is damaged");
  });

  test("shows a message for its whole time, even just as the one before runs out", async () => {
    const page = await open("", { permissions: ["clipboard-write"] });
    await seen(editor(page, "Output")).toContain("@fib");
    await page.clock.install({ time: 0 });
    await page.clock.pauseAt(3_600_000);
    await toastOf(page, () => button(page, "Share").click());
    await page.clock.runFor(3999);
    await toastOf(page, () => page.evaluate('location.hash = "code/AAAA"'));
    await page.clock.runFor(3999);
    expect(await page.locator(".toast").textContent()).toContain("This link is damaged");
    await page.clock.runFor(2);
    expect(await page.locator(".toast").textContent()).toBe("");
  });

  test("treats a program's text as text", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    const source = `#include <stdio.h>\n#warning ${markup}\nint main(void) { puts("${markup}"); }`;
    const page = await open(linkTo("code", { language: "c", source }));
    await button(page, "Run").click();
    for (const place of [
      page.getByRole("log"),
      page.locator(".diagnostics"),
      editor(page, "Output"),
    ])
      await seen(place).toContain(markup);
    expect(await page.locator("main img[src=x]").count()).toBe(0);
  });

  test("works by keyboard alone", async () => {
    const page = await open();
    await seen(editor(page, "Output")).toContain("@fib");
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const focused = () =>
      page.evaluate(
        () => document.activeElement?.ariaLabel ?? document.activeElement?.textContent?.trim(),
      );
    await press("Tab", "ArrowLeft");
    await editor(page, "Solution").waitFor();
    await press("ArrowRight", ...Array(6).fill("Tab"));
    expect(await focused()).toBe("Examples");
    await press("Enter", "ArrowDown", "ArrowDown", "Enter");
    await seen(editor(page, "Source")).toContain("def steps");
    await press("Tab", "Tab", "Tab");
    expect(await focused()).toBe("Source");
    await press("Control+Home", "Tab");
    await seen(editor(page, "Source")).toMatch(/^ {2}# How many/);
    // The editor forgets an Escape after two seconds.
    await page.clock.setFixedTime(Date.now());
    await press("Escape", "Tab");
    expect(await focused()).toBe("Resize");
    await press("Tab", "Enter");
    await seen(page.getByRole("log")).toBe("111\n");
  });

  test("fits a phone, and follows the system's theme until it is told otherwise", async () => {
    const page = await open("", { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    expect(await background()).toBe("rgb(20, 18, 17)");
    await button(page, "Switch between light and dark").click();
    await expect.poll(background).toBe("rgb(243, 240, 235)");
    await pick(page, "Examples", "A template");
    for (const view of ["Code", "Formats", "Grading"]) {
      await tab(page, view).click();
      await expect.poll(() => page.locator("[aria-busy=true]").count()).toBe(0);
      expect(await page.evaluate("document.documentElement.scrollWidth"), view).toBe(360);
    }
  });

  test("dims its output while the server is away, and catches up by itself", async () => {
    const page = await open();
    await seen(editor(page, "Output")).toContain("@fib");
    const comeBack = await disrupt(page, "**/v1/compile", (route) => route.abort());
    const release = await hold(page, "**/v1/compile");
    await write(page, "Source", "def back() 1");
    const opacity = () =>
      page.locator("[aria-busy=true] > .editor").evaluate((each) => getComputedStyle(each).opacity);
    await expect.poll(opacity, { timeout: 60_000 }).toBe("0.5");
    release();
    await seen(page.getByRole("alert")).toContain("cannot reach");
    comeBack();
    await seen(editor(page, "Output")).toContain("@back");
  });

  test("does not open the key's dialog under the hands of someone who types", async () => {
    const page = await open();
    await seen(editor(page, "Output")).toContain("@fib");
    const refusal = {
      status: 401,
      contentType: "application/problem+json",
      body: '{"detail": "revoked"}',
    };
    await page.route("**/v1/compile", (route) => route.fulfill(refusal));
    await write(page, "Source", "# half");
    await seen(page.getByRole("alert")).toContain("revoked");
    await page.keyboard.type(" a line");
    await seen(editor(page, "Source")).toBe("# half a line");
    await button(page, "Enter a key").click();
    await seen(page.getByRole("dialog")).toContain("This server needs a key");
  });

  // These two come last, as a server that has had a key needs one for good.
  test("asks for a key, and keeps it out of the link", async () => {
    const key = await addKey("student");
    const page = await open();
    const dialog = page.getByRole("dialog", { name: "This server needs a key" });
    await dialog.getByLabel("Key").fill("wrong");
    await page.keyboard.press("Enter");
    await seen(dialog).toContain("this key is unknown or revoked");
    await dialog.getByLabel("Key").fill(` ${key} `);
    await page.keyboard.press("Enter");
    await seen(editor(page, "Output")).toContain("@fib");

    await page.reload();
    await seen(editor(page, "Output")).toContain("@fib");
    expect(page.url() + (await page.evaluate("JSON.stringify(localStorage)"))).not.toContain(key);
    await tab(page, "Grading").click();
    await page
      .locator("input[accept]")
      .setInputFiles({ name: "a.zip", mimeType: "application/zip", buffer: Buffer.from("x") });
    await seen(dialog).toContain("an admin's key");
    await button(page, "Forget my key").click();
    await seen(page.getByRole("alert")).toContain("send a key");
  });

  test("catches up by itself once a rate limit has passed", async () => {
    const key = await addKey("limited");
    const page = await open();
    await page.getByRole("dialog").getByLabel("Key").fill(key);
    await page.keyboard.press("Enter");
    await seen(editor(page, "Output")).toContain("@fib");
    const refusal = {
      status: 429,
      contentType: "application/problem+json",
      headers: { "retry-after": "60" },
      body: '{"detail": "too fast"}',
    };
    const relent = await disrupt(page, "**/v1/compile", (route) => route.fulfill(refusal));
    await write(page, "Source", "def later() 1");
    await seen(page.getByRole("alert")).toBe("too fast");
    relent();
    await seen(editor(page, "Output")).toContain("@later");
  });
});
