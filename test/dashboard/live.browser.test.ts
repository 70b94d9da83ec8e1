import { expect, test } from "vitest";
import { assign, expectUsable, openDashboard, press, region, see, serve, useChromium } from "./open-dashboard.js";

useChromium();

test("what another process does appears without a reload, and without the poll behind the feed", async () => {
  const { page, memory } = await openDashboard({ view: "tasks" });
  await page.addInitScript(() => Object.assign(window, { setInterval: () => 0 }));
  await page.reload();
  await see(page, "Live", "No tasks yet");
  await assign(memory, "one");
  await see(region(page, "Ready"), "Task one");
  await press(page, "Assign task");
  await page.getByLabel("Title").fill("Half typed");
  await memory.as("builder").task.update({ task_id: "one", status: "in_progress", progress_pct: 40 });
  await see(page.locator("[aria-label='In progress']"), "Task one", "40%");
  expect(await page.getByLabel("Title").inputValue()).toBe("Half typed");
});

test("it says when the server is gone, keeps what it had, and catches up when the server is back", async () => {
  const fill = (_, memory) => assign(memory, "before");
  const { page, memory, store, server } = await openDashboard({ fill, view: "list", failures: ["net::ERR_"] });
  await see(page, "Live", "Task before");
  await server.kill();
  await see(page.getByRole("alert"), "Disconnected");
  await see(page, "Task before");
  await expectUsable(page);

  await assign(memory, "meanwhile");
  await serve(store, ["serve", new URL(server.url).port]);
  await see(page, "Live", "Task meanwhile");
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a flood of changes is shown in a few loads of one page", async () => {
  const { page, memory } = await openDashboard({ view: "memory" });
  await see(page, "Live");
  let loads = 0;
  page.on("request", (request) => request.url().endsWith("/v1/keys") && loads++);
  for (let batch = 0; batch < 100; batch++) {
    await memory.transact({ writes: Array.from({ length: 50 }, (_, at) => ({ key: `k/${batch}/${at}`, value: at })) });
  }
  await see(page, "5,000 keys", "Next page");
  expect(loads).toBeLessThan(50);
  expect(await page.locator("tbody tr").count()).toBe(50);
});
