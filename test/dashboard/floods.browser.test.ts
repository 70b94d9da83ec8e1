import { expect, test } from "vitest";
import {
  assign,
  dialogOf,
  expectUsable,
  follow,
  openDashboard,
  PHONE,
  press,
  see,
  signIn,
  submit,
  toastsOf,
  useChromium,
} from "./open-dashboard.js";

useChromium();

async function flood(_, memory) {
  const tasks = Array.from({ length: 600 }, (_, at) => ({ task_id: `loop-${at}` }));
  await memory.as("looper").task.assign({ assigned_to: "builder", title: "Again", description: "", tasks });
  await assign(memory.as("coordinator"), "wanted");
}
const countsIn = async (memory) => (await memory.board()).counts;

test("a flood of tasks is cancelled from the overview in two clicks, but none that was not counted", async () => {
  const { page, memory } = await openDashboard({ fill: flood, device: PHONE });
  await see(page, "looper has 600 assignments still open");
  await expectUsable(page);
  await press(page, "Cancel them…");
  await see(dialogOf(page), "assigned by looper");
  await assign(memory.as("looper"), "late");
  await submit(page, "Cancel 600 tasks");
  await see(toastsOf(page), "Cancelled 600 tasks.");
  await page.getByText("may be looping").waitFor({ state: "detached" });
  expect((await memory.task.list({ state: "ready" })).tasks.map(({ task_id }) => task_id)).toEqual(["wanted", "late"]);
});

test("all tasks that match a filter are cancelled and reopened together, across pages", async () => {
  const { page, memory } = await openDashboard({ fill: flood, device: PHONE });
  const selectAll = async () => {
    await page.getByLabel("Select all on this page").check();
    await press(page, "Select all that match");
  };
  await follow(page, "See them");
  await selectAll();
  await see(page, "Cancel 600…");
  // Leaving one out goes back to this page's.
  await page.getByLabel("Select Again").first().uncheck();
  await see(page, "49 selected");
  await expectUsable(page);
  await selectAll();
  await press(page, "Cancel 600…");
  await submit(page, "Cancel 600 tasks");
  expect(await countsIn(memory)).toMatchObject({ ready: 1, cancelled: 600 });

  await page.getByLabel("State").selectOption("cancelled");
  await selectAll();
  await press(page, "Retry 600");
  await see(toastsOf(page), "Reopened 600 tasks.");
  expect(await countsIn(memory)).toMatchObject({ ready: 601, cancelled: 0 });
});

test("another agent is shown the flood, and not offered its cancelling", async () => {
  const { page, memory } = await openDashboard({ fill: flood, failures: ["401"] });
  const { token } = await memory.token.create({ agent_id: "coordinator" });
  await page.reload();
  await signIn(page, token);
  await see(page, "See them");
  expect(await page.getByText("Cancel them…").count()).toBe(0);
});

test("a flood of mail is acknowledged in two clicks, and its count fits a phone's bar", async () => {
  const fill = async (_, memory) => {
    const send = (sender, subject) => memory.as(sender).mail.send({ recipient: "operator", subject, body: "Hello" });
    await Promise.all(Array.from({ length: 150 }, (_, at) => send("looper", `Again ${at}`)));
    await send("builder", "Wanted");
  };
  const { page, memory } = await openDashboard({ fill, view: "mail", device: PHONE });
  await see(page, "100+ messages are from looper.");
  expect((await page.locator(".tally").boundingBox()).height).toBeLessThan(20);
  await expectUsable(page);
  await press(page, "Acknowledge them…");
  await submit(page, "Acknowledge all");
  await see(page, "Acknowledged 150 messages.", "Inbox (1)");
  expect((await memory.mail.inbox()).messages).toMatchObject([{ subject: "Wanted" }]);
});

test("the overview says that landing is paused, until that is acknowledged", async () => {
  const { page, show, memory } = await openDashboard({ device: PHONE });
  await see(page, "Live");
  await memory.notice.raise({ cause: "landing", subject: "Landing is paused", body: "The base fails its check." });
  await see(page, "Landing is paused. The base fails its check.");
  await expectUsable(page);
  await show("mail");
  await press(page, "Acknowledge");
  await show("");
  await page.getByText("Landing is paused. The base").waitFor({ state: "detached" });
});
