import { expect, test } from "vitest";
import {
  assign,
  dismissDialog,
  expectUsable,
  fillIn,
  openDashboard,
  press,
  rowOf,
  see,
  signIn,
  submit,
  useChromium,
} from "./open-dashboard.js";

useChromium();

async function openWithTokens(fill, view) {
  const tokens = {};
  const withTokens = async (store, memory) => {
    await fill(store, memory);
    const agents = { read: "ops", admin: "ops", agent: "coordinator" };
    for (const [access, agent_id] of Object.entries(agents))
      tokens[access] = (await memory.token.create({ agent_id, access })).token;
  };
  return { ...(await openDashboard({ fill: withTokens, view, failures: ["401"] })), tokens };
}

const buttonsIn = (page) => page.locator("main").getByRole("button").allTextContents();

test("a store with tokens asks for one, and signs out when it is revoked", async () => {
  const { page, memory, tokens } = await openWithTokens((_, memory) => assign(memory, "secret"), "list");
  const addresses = [];
  page.on("request", (request) => addresses.push(request.url()));
  await signIn(page, "wrong");
  await see(page.getByRole("alert"), "not this store's");
  await expectUsable(page);

  await signIn(page, ` ${tokens.read} `);
  await see(page, "Task secret", "read only");
  await press(page, "Sign out");
  await signIn(page, tokens.admin);
  await see(page, "Live");
  await page.reload();
  await see(page, "Task secret", "Assign task", "Live");

  await memory.token.revoke({ id: tokens.admin });
  await see(page.getByRole("alert"), "revoked");
  expect(await page.getByText("Task secret").count()).toBe(0);
  expect(await page.evaluate(() => sessionStorage.length + localStorage.length)).toBe(0);
  expect(addresses.join()).not.toContain(tokens.admin);
});

test("whoever signs in next finds no form, draft or toast of the person before", async () => {
  const fill = (_, memory) =>
    memory.as("builder").mail.send({ recipient: "operator", subject: "Private matter", body: "" });
  const { page, memory, tokens } = await openWithTokens(fill, "mail");
  await signIn(page, tokens.admin);
  await press(page, "New message");
  await submit(page, "Send", { Recipient: "builder", Subject: "Private toast", Message: "Sent" });
  await press(page, "New message");
  await fillIn(page, { Subject: "Private draft" });
  await dismissDialog(page);
  await press(page, "Reply");
  await memory.token.revoke({ id: tokens.admin });

  await signIn(page, tokens.agent);
  await see(page, "Nothing waits for you");
  expect(await page.locator("dialog").count()).toBe(0);
  expect(await page.content()).not.toContain("Private");
  await press(page, "New message");
  expect(await page.getByLabel("Subject").inputValue()).toBe("");
});

test("only what a token may do is offered", async () => {
  const fill = async (_, memory) => {
    await assign(memory.as("coordinator"), "own");
    await assign(memory.as("research"), "other");
    for (const task_id of ["own", "other"]) await memory.as("builder").task.update({ task_id, status: "failed" });
  };
  const { page, show, tokens } = await openWithTokens(fill, "");
  await signIn(page, tokens.agent);
  await see(page, "Task other");
  expect(await buttonsIn(page)).toEqual(["New message", "Assign task", "Retry", "Dismiss…"]);
  expect(await rowOf(page, "Task own").getByRole("button").count()).toBe(2);
  await show("task?id=other");
  await see(page, "Timeline");
  expect((await buttonsIn(page)).join()).not.toMatch(/Retry|Dismiss|Edit|Reassign|Schedule/);
  await show("list");
  await page.getByLabel("Select Task other").check();
  await see(page, "None that you can retry or cancel");

  await press(page, "Sign out");
  await signIn(page, tokens.read);
  for (const view of ["task?id=own", "", "list"]) {
    await show(view);
    await see(page, "Task own");
    expect(await buttonsIn(page)).toEqual([]);
  }
  expect(await page.getByRole("checkbox").count()).toBe(0);
});

test("a link that carries a token signs in, and leaves it in neither the address nor the history", async () => {
  const { page, url, tokens } = await openWithTokens((_, memory) => assign(memory, "secret"), "");
  const addresses = [];
  page.on("request", (request) => addresses.push(request.url()));
  // First in the tab that is already open, then as a new page.
  for (const token of [tokens.read, tokens.admin]) {
    await page.goto(`${url}/#token=${token}`);
    await see(page, token === tokens.read ? "ops · read only" : "ops · admin", "Live");
    expect(page.url()).toBe(`${url}/#/`);
    await page.goto("about:blank");
  }
  const { entries } = await (await page.context().newCDPSession(page)).send("Page.getNavigationHistory");
  for (const address of [...addresses, ...entries.map((entry) => entry.url)]) expect(address).not.toContain("token=");
});

test("a person who is named as the reviewer gives the verdict with their own token", async () => {
  const fill = async (_, memory) => {
    await assign(memory, "t", { review_by: "coordinator" });
    await memory.as("builder").task.update({ task_id: "t", status: "completed" });
  };
  const { page, tokens } = await openWithTokens(fill, "task?id=t");
  await signIn(page, tokens.agent);
  await press(page, "Approve…");
  await submit(page, "Approve");
  await see(page, "coordinator audited it", "Completed by builder");
});
