import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium } from "../test/dashboard/chromium.mjs";

/** Serves a temporary SQLite store that `fill` has written to, and gives `use` a browser and the server's URL. */
export async function withDashboard(fill, use) {
  const path = mkdtempSync(join(tmpdir(), "memory-sync-dashboard-"));
  await fill({ path, backend: "sqlite" });
  const browser = await launchChromium();
  const command = ["dist/cli/memory-sync.cjs", "serve", "0", "--path", path, "--json"];
  const server = spawn(process.execPath, command, { stdio: ["ignore", "pipe", "inherit"] });
  try {
    await use(browser, JSON.parse((await once(server.stdout, "data"))[0]).url);
  } finally {
    await browser.close();
    server.kill();
    await once(server, "close");
    rmSync(path, { recursive: true });
  }
}
