// Times the first view of a store with 100,000 tasks, in a new tab with no cache, and fails past a second. Build first.
import { openMemory } from "../dist/library/index.js";
import { withDashboard } from "./with-dashboard.mjs";

const TASKS = 100_000;
const BATCH = 10_000;
const LOADS = 5;
const WINDOW_START_MS = 5000;

/** Of every hundred tasks, one is stuck, nine wait, one fails and ten are completed. */
async function fill(store) {
  const memory = await openMemory({ ...store, durability: "process" });
  const dependenciesOf = (n) => (n % 100 === 99 ? [`missing-${n}`] : n % 100 >= 90 ? [`t${n - 50}`] : []);
  for (let from = 0; from < TASKS; from += BATCH) {
    const numbers = Array.from({ length: BATCH }, (_, at) => from + at);
    const tasks = numbers.map((n) => ({ task_id: `t${n}`, title: `Task ${n}`, dependencies: dependenciesOf(n) }));
    await memory.as("coordinator").task.assign({ tasks, description: "", assigned_to: "builder" });
    for (const n of numbers.filter((each) => each % 100 <= 10)) {
      await memory.as("builder").task.update({ task_id: `t${n}`, status: n % 100 === 0 ? "failed" : "completed" });
    }
  }
  await memory.close();
}

/** Runs in the page: the time from the start of navigation until a frame has been drawn with nothing left to load. */
function watchForView() {
  window.drawn = new Promise((resolve) => {
    const look = () => {
      const isLoaded = document.querySelector("main h1") && !document.querySelector("[aria-busy]");
      requestAnimationFrame(isLoaded ? () => resolve(performance.now()) : look);
    };
    look();
  });
}

await withDashboard(fill, async (browser, url) => {
  // One window for all loads: a new one spends its first second or so on loading the browser's own interface.
  const context = await browser.newContext();
  await (await context.newPage()).waitForTimeout(WINDOW_START_MS);
  for (const view of ["", "tasks", "list", "list?attention=stuck", "graph", "mail"]) {
    const times = [];
    for (let load = 0; load < LOADS; load++) {
      const page = await context.newPage();
      const devtools = await context.newCDPSession(page);
      await devtools.send("Network.enable");
      await devtools.send("Network.setCacheDisabled", { cacheDisabled: true });
      await page.addInitScript(watchForView);
      await page.goto(`${url}/#/${view}`);
      times.push(Math.round(await page.evaluate(() => window.drawn)));
      if (await page.getByText("This could not be loaded").count()) throw new Error(`#/${view} did not load.`);
      await page.close();
    }
    const median = times.toSorted((a, b) => a - b)[LOADS >> 1];
    console.log(`${`#/${view}`.padEnd(24)} median ${median} ms (${times.join(", ")})`);
    if (median >= 1000) process.exitCode = 1;
  }
});
