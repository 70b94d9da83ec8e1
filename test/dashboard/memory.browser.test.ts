import { expect, test } from "vitest";
import {
  assign,
  eventually,
  expectUsable,
  follow,
  openDashboard,
  press,
  region,
  see,
  toastsOf,
  useChromium,
} from "./open-dashboard.js";

useChromium();

const writing =
  (...values) =>
  async (_, memory) => {
    for (const value of values) await memory.write({ key: "k", value });
  };
const textsOf = (page, selector) => page.locator(`.diff ${selector}`).allTextContents();

test("a list that grew, or changed throughout, is compared", async () => {
  const rows = (count, from = 0) => Array.from({ length: count }, (_, at) => ({ id: from + at, a: 1, b: 2, ok: true }));
  const { page } = await openDashboard({
    fill: writing(rows(2), rows(210), rows(3000, 1000)),
    view: "key?key=k&revision=2",
  });
  await see(page.locator("ins"), '"id": 2,');
  expect(await textsOf(page, "del")).toEqual([]);
  await follow(page, "Follow the latest");
  await see(page.locator("del"), '"id": 0,');
});

test("one changed word of a long text is all that is marked", async () => {
  const text = Array.from({ length: 60 }, (_, at) => `Line ${at} of the plan stays as it is.`).join("\n");
  const fill = writing({ text }, { text: text.replace("30 of the plan", "30 of the scheme") });
  const { page } = await openDashboard({ fill, view: "key?key=k" });
  await eventually(() => textsOf(page, "mark")).toEqual(["plan", "scheme"]);
  expect(await textsOf(page, "ins")).toEqual(["+ Line 30 of the scheme stays as it is.\\n"]);
  await expectUsable(page);
});

test("revisions are compared across pages, also the last on a page, and a failed comparison is tried again", async () => {
  const fill = writing(...Array.from({ length: 45 }, (_, at) => `value-${at + 1}`));
  const { page } = await openDashboard({ fill, view: "key?key=k", failures: ["ERR_FAILED"] });
  await page.clock.install();
  await page.reload();
  await follow(page, /^#26 /);
  await eventually(() => textsOf(page, "del")).toEqual(['- "value-25"']);
  await follow(page, "Next page");
  await follow(page, "Compare from #7");
  await eventually(() => textsOf(page, ":is(del, ins)")).toEqual(['- "value-7"', '+ "value-26"']);

  await page.route("**/v1/read", (route) =>
    route.request().postDataJSON().revision === 44 ? route.abort() : route.continue(),
  );
  await page.getByLabel("Compare with").fill("44");
  await page.keyboard.press("Enter");
  await see(region(page, "Changes"), "could not be loaded");
  await page.unrouteAll();
  await page.clock.fastForward(10_000);
  await eventually(() => textsOf(page, "del")).toEqual(['- "value-44"']);
});

test("history that the log has dropped is explained", async () => {
  const fill = async (store, memory) => {
    // PostgreSQL trims in steps of 64.
    await writing(...Array(75).keys())(store, memory);
    await memory.compact();
  };
  const { page } = await openDashboard({ fill, settings: { history: 5 }, view: "key?key=k", failures: ["404"] });
  await see(region(page, "History"), /Any changes up to #\d+ are gone/);
});

test("a schema lists every field that it names, and its example is copied in a form that the fleet takes", async () => {
  const schema = { type: "object", required: ["id"], oneOf: [{ required: ["card"] }, { required: ["iban"] }] };
  const fill = (_, memory) => memory.schema.register({ name: "payment", schema });
  const { page, show, memory } = await openDashboard({
    fill,
    settings: { agents: ["ada", "bob"] },
    view: "schemas?name=payment",
  });
  await eventually(() => page.locator("tbody .title").allTextContents()).toEqual(["id", "card", "iban"]);

  await page.context().grantPermissions(["clipboard-read"]);
  await show("schemas?name=task_assignment");
  await page.getByText("Example", { exact: true }).click();
  await press(page, "Copy");
  await see(toastsOf(page), "Copied.");
  const value_json = await page.evaluate(() => navigator.clipboard.readText());
  expect(JSON.parse(value_json)).toMatchObject({ type: "task_assignment", version: 1 });
  await memory.write({ key: "example", value_json });
  expect((await memory.task.list()).tasks).toMatchObject([{ assigned_to: "ada" }]);
});

test("a share is never rounded up to a mark that it misses, and direction overrides are shown, not obeyed", async () => {
  const turned = "pay \u202eevil\u2067 now";
  const fill = async (_, memory) => {
    await memory.finding.share({ topic: turned, summary: turned, confidence: 0.896, sources: [] });
    await memory.write({ key: turned, value: { [turned]: turned } });
    await assign(memory, "t", { title: turned, description: turned });
  };
  const { page, show } = await openDashboard({ fill, view: "findings" });
  await see(page, "89%");
  for (const view of ["findings", "memory", `key?key=${encodeURIComponent(turned)}`, "list", "task?id=t"]) {
    await show(view);
    await see(page.locator("main"), "pay \\u202eevil\\u2067 now");
    expect(await page.locator("body").textContent(), view).not.toMatch(/[\u202e\u2067]/);
  }
});
