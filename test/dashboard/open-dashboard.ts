import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { openMemory } from "../../src/index.js";
import { backends, flagsOf } from "../support/backends.js";
import { scratchFolder } from "../support/scratch.js";
import { launchChromium } from "./chromium.mjs";
import { proxy } from "./proxy.js";
import { runScriptedFleet } from "./scripted-fleet.mjs";

let browser: Browser;

/** Call once in each test file. */
export function useChromium() {
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
}

export const WIDE = { viewport: { width: 1360, height: 860 }, colorScheme: "light" };
export const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };

/** Where every test runs unless it says otherwise. */
const setting = { backend: process.env.DASHBOARD_BACKEND ?? "sqlite", prefix: process.env.DASHBOARD_PREFIX };

/** A `fill`. */
export const scriptedFleet = (store) => runScriptedFleet(store);

function configFlags(settings) {
  if (!settings) return [];
  const path = join(scratchFolder(), "config.json");
  writeFileSync(path, JSON.stringify({ sharedMemory: settings }));
  return ["--config", path];
}

/** `memory-sync serve`, in a process of its own. */
export async function serve(store, words = ["serve", "0"]) {
  const command = ["dist/cli/memory-sync.cjs", ...words, ...flagsOf(store), "--json"];
  const child = spawn(process.execPath, command, { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "close");
  const kill = () => child.kill("SIGKILL") && ended;
  onTestFinished(async () => void (await kill()));
  const [line] = await Promise.race([once(child.stdout, "data"), ended]);
  if (!Buffer.isBuffer(line)) throw new Error("The server did not start.");
  return { url: JSON.parse(line).url, kill, signal: (name) => child.kill(name) };
}

/** A page on a new store that `fill` has written to. `memory` reaches that store from this process, not the server's. */
export async function openDashboard({ fill, view = "", device, failures, settings, ...options } = {}) {
  const { backend = setting.backend, prefix = setting.prefix } = options;
  const store = backends.find(({ name }) => name === backend).fresh();
  const memory = await openMemory({ ...store, ...settings, durability: "process" });
  onTestFinished(() => memory.close());
  await fill?.(store, memory);
  const server = await serve(store, ["serve", "0", ...configFlags(settings)]);
  const url = prefix ? await proxy(server.url, prefix) : server.url;

  return { ...(await openPage(url, { start: `${url}/#/${view}`, device, failures })), memory, store, server, url };
}

/**
 * The test fails on any console error, alert or request beyond `url`. Chromium logs each failed request as an error,
 * so a test that causes one names it in `failures`.
 */
export async function openPage(url, { start, device = WIDE, failures = [] }) {
  const context = await browser.newContext({ ...device, timezoneId: "Asia/Tokyo" });
  const page = await context.newPage();
  page.setDefaultTimeout(15_000);
  const faults = [];
  const isExpected = (text) => text.startsWith("Failed to load") && failures.some((each) => text.includes(each));
  page.on("console", (line) => ["error", "warning"].includes(line.type()) && faults.push(line.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (alert) => faults.push(`Alert: ${alert.message()}`) && alert.dismiss());
  context.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults.filter((text) => !isExpected(text))).toEqual([]);
  });

  const show = async (target) => {
    await page.goto(`${url}/#/${target}`);
    // So that what is looked for next is not found in the view before.
    await page.evaluate(() => new Promise((drawn) => setTimeout(() => requestAnimationFrame(drawn))));
  };
  await page.goto(start);
  return { page, show, faults };
}

/** Waits for each text to be visible in `scope`. */
export async function see(scope, ...texts) {
  for (const text of texts) await scope.getByText(text).filter({ visible: true }).first().waitFor();
}

export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const follow = (scope, name) => scope.getByRole("link", { name }).first().click();

export const dialogOf = (page) => page.getByRole("dialog");
export const toastsOf = (page) => page.locator(".toasts");
export const rowOf = (scope, hasText) => scope.locator("li, tr").filter({ hasText });
export const settled = (page) => page.locator("[aria-busy]").first().waitFor({ state: "detached" });
/** Until the page has caught up. */
export const eventually = (read) => expect.poll(read, { timeout: 15_000 });

export async function fillIn(page, fields) {
  for (const [label, text] of Object.entries(fields))
    await dialogOf(page).getByLabel(label, { exact: true }).fill(text);
}

/** Fills in the open form, sends it, and waits for it to close. */
export async function submit(page, verb, fields = {}) {
  await fillIn(page, fields);
  await press(dialogOf(page), verb);
  await dialogOf(page).waitFor({ state: "detached" });
}

export async function dismissDialog(page) {
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
}

export const problemBeside = (page, label) =>
  dialogOf(page)
    .getByLabel(label, { exact: true })
    .evaluate((field) => document.getElementById(field.getAttribute("aria-describedby")).textContent);

export async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await press(page, "Sign in");
}

export const assign = (memory, task_id, more) =>
  memory.task.assign({ task_id, title: `Task ${task_id}`, description: "", assigned_to: "builder", ...more });

/** No finding of axe's, however slight, and nothing that makes the page scroll sideways. */
export async function expectUsable(page) {
  await settled(page);
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
  const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
  expect.soft(found, page.url()).toEqual([]);
  expect.soft(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), page.url()).toBe(0);
}
