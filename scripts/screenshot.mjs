// Retakes docs/images/dashboard.png from the tests' scripted fleet. Build first.
import { runScriptedFleet } from "../test/dashboard/scripted-fleet.mjs";
import { withDashboard } from "./with-dashboard.mjs";

await withDashboard(runScriptedFleet, async (browser, url) => {
  const page = await browser.newPage({ viewport: { width: 1320, height: 896 }, deviceScaleFactor: 1.5 });
  await page.goto(url);
  await Promise.all([page.getByText("Live").waitFor(), page.locator(".plot").waitFor()]);
  await page.screenshot({ path: "docs/images/dashboard.png" });
});
