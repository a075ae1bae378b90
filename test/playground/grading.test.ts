import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { CHROMIUM } from "../support/browser.ts";
import { ROOT } from "../support/kiln.ts";
import { descendantsOf, statusOf } from "../support/processes.ts";
import { button, drop, editor, linkTo, pane, seen, usePlayground, write } from "./driving.ts";

const { server, open } = await usePlayground();

function zipOf(folder: string): Buffer {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = paths.filter((path) => statSync(join(folder, path)).isFile());
  // As people make one: with the folder itself on top, and something forgotten in it.
  const entries = files.map((path) => [`Top/${path}`, readFileSync(join(folder, path))]);
  const stray = { "Top/data/secret/<b>.ans": Buffer.from("1\r\n") };
  return Buffer.from(zipSync({ ...Object.fromEntries(entries), ...stray }));
}

describe.skipIf(!CHROMIUM)("the Grading view", () => {
  test("finds the bug in the practice solution, and accepts the mended one", async () => {
    const page = await open("grading");
    await seen(page.getByLabel("Language")).toContain("MC");
    await page.keyboard.press("Control+Enter");
    await seen(page.locator(".total")).toBe("Wrong answer5 / 6");
    await seen(page.locator("details[open] mark")).toBe("4000000000 -294967296");
    await seen(page.locator("pre.input")).toBe("2\n2000000000 2000000000\n");

    await drop(
      page,
      "sum.mc",
      readFileSync(join(ROOT, "examples/problems/sum/submissions/accepted/sum.mc")),
    );
    await seen(page.locator(".results.stale .total")).toContain("Wrong answer");
    await button(page, "Submit").click();
    await seen(page.locator(".total")).toBe("Accepted6 / 6");

    await write(page, "Solution", "def main() nowhere");
    await button(page, "Submit").click();
    await seen(page.locator(".total")).toContain("Compile error");
    await seen(page.locator(".cm-lintRange-error")).toBe("nowhere");
  });

  test("shows verdicts while later tests still run", async () => {
    // The last test waits for a signal, for however long the page takes.
    const source = `#include <signal.h>
      #include <stdio.h>
      #include <sys/prctl.h>
      int main(void) {
        int n;
        sigset_t wanted;
        sigemptyset(&wanted), sigaddset(&wanted, SIGUSR1), sigprocmask(SIG_BLOCK, &wanted, NULL);
        if (scanf("%d", &n) == 1 && n == 1000) prctl(PR_SET_NAME, "last-test"), sigwait(&wanted, &n);
        puts("6");
      }`;
    const waiting = () =>
      descendantsOf(server.process.pid!).filter(({ pid }) => statusOf(pid).Name === "last-test");
    const page = await open(linkTo("grading", { source }));
    await page.route("**/v1/grade", (route) =>
      route.continue({
        postData: { ...route.request().postDataJSON(), limits: { wallMs: 100_000 } },
      }),
    );
    await button(page, "Submit").click();
    await seen(page.locator(".results")).toMatch(/^Judged 5 of 6 tests….*three numbers/);
    await expect.poll(waiting).toHaveLength(1);
    process.kill(waiting()[0].pid, "SIGUSR1");
    await seen(page.locator(".total")).toBe("Wrong answer1 / 6");
  });

  test("uploads a problem, and shows the difference of a visible test only", async () => {
    const page = await open("grading");
    const upload = (name: string, buffer: Buffer) =>
      page.locator("input[accept]").setInputFiles({ name, mimeType: "application/zip", buffer });
    await upload("notes.zip", Buffer.from("not a zip"));
    await seen(page.getByRole("alert")).toMatch(/^notes.zip was not uploaded: .*zip/);

    const zip = zipOf(join(ROOT, "examples/problems/gcd"));
    await upload("My gcd (1).ZIP", zip);
    await seen(pane(page, "Verdicts").locator(".statement")).toContain("4 tests, 3 hidden");
    await seen(pane(page, "Verdicts").locator(".statement")).toMatch(/skipped .*<b>\.ans/);
    expect(await page.getByLabel("Problem").inputValue()).toBe("My-gcd-1");
    await drop(page, "gcd.mc", "def gcd(a b) -1");
    await seen(editor(page, "Solution")).toBe("def gcd(a b) -1");
    await button(page, "Submit").click();
    await seen(page.locator(".total")).toContain("Wrong answer");
    await seen(page.locator(".difference .found")).toBe('found"-1"');
    await seen(page.locator("li", { hasText: "secret/" })).toContain("This test is hidden");

    // The verdicts are not those of the problem that a link goes on to.
    await page.evaluate(`location.hash = "${linkTo("grading", { problem: "" })}"`);
    await seen(pane(page, "Verdicts")).toMatch(/Read a count.*Submit the solution/);

    const asked = new Promise<string>((resolve) =>
      page.once("dialog", (dialog) => void dialog.dismiss().then(() => resolve(dialog.message()))),
    );
    await upload("My gcd (1).ZIP", zip);
    expect(await asked).toContain("Replace the problem “My-gcd-1”");
  });
});
