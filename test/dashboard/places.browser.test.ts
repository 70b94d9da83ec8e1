import { expect, test } from "vitest";
import { eventually, follow, openDashboard, PHONE, useChromium } from "./open-dashboard.js";

useChromium();

const scrolled = (page, selector = "html") =>
  page
    .locator(selector)
    .first()
    .evaluate(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop].map(Math.round));

async function fill(_, memory) {
  const tasks = Array.from({ length: 45 }, (_, at) => ({ task_id: `t${at}`, title: `Task ${at}.` }));
  const chain = tasks.map((task, at) => ({ ...task, dependencies: at > 20 ? [`t${at - 1}`] : [] }));
  await memory.task.assign({ tasks: chain, description: "", assigned_to: "builder" });
  for (const { task_id, title } of tasks) {
    await memory.write({ key: `notes/${task_id}`, value: 1 });
    await memory.as("research").mail.send({ recipient: "builder", subject: title, body: "" });
  }
}

test("Back, and the link to the list, return to the same spot with the same filters", async () => {
  const { page, show } = await openDashboard({ fill, device: { viewport: { width: 1280, height: 600 } } });
  const cases = [
    ["list?assignee=builder", "Task 40.", "html", "Tasks"],
    ["tasks?assignee=builder", "Task 13.", "html", "Tasks"],
    ["graph", "Task 40.", ".graph", "Tasks"],
    ["memory?prefix=notes%2F", "notes/t9", "html", "Memory"],
    ["mail?show=threads", "Task 3.", ".split > .panel"],
  ];
  for (const [view, name, scroller, back] of cases) {
    await show(view);
    const link = page.getByRole("link", { name });
    await link.scrollIntoViewIfNeeded();
    await link.focus();
    const spot = await scrolled(page, scroller);
    expect(Math.max(...spot), view).toBeGreaterThan(100);
    for (const goBack of [() => page.goBack(), ...(back ? [() => page.locator("a.back").click()] : [])]) {
      await link.press("Enter");
      await page.getByRole("heading", { name }).waitFor();
      await goBack();
      await eventually(() => link.evaluate((each) => each === document.activeElement)).toBe(true);
      expect(await scrolled(page, scroller), view).toEqual(spot);
      expect(page.url().split("#/")[1]).toBe(view);
    }
  }
});

test("on a phone, the way back from a thread leads to its place in the list", async () => {
  const { page } = await openDashboard({ fill, device: PHONE, view: "mail?show=threads" });
  const link = page.getByRole("link", { name: "Task 3." });
  await link.focus();
  const spot = await scrolled(page);
  expect(spot[1]).toBeGreaterThan(1000);
  await link.press("Enter");
  await follow(page, "All threads");
  await eventually(() => scrolled(page)).toEqual(spot);
});
