// One folder holds whatever the tests write, and goes when they end.

import { chmodSync, mkdtempSync, rmSync } from "node:fs";

export default function setUp() {
  // Tests run programs from here as other users.
  const folder = mkdtempSync("/tmp/kiln-tests-");
  chmodSync(folder, 0o755);
  process.env.KILN_TEST_FOLDER = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}
