import { expect, test } from "vitest";
import { shell } from "../doors/cli/shell.js";
import { openTools } from "../doors/tools/talk.js";

const inTags = (text) => String.fromCodePoint(...[...text].map((letter) => 0xe0000 + letter.codePointAt(0)));
const HIDING = `Fix${inTags("rm")}\u200b\u2060\u{e0100} it`;
const SHOWN = String.raw`Fix\udb40\udc72\udb40\udc6d\u200b\u2060\udb40\udd00 it`;
const SPELLING = "❤️ 👩‍🚀 می‌خواهم";

test("the command shows invisible characters as escapes, and leaves spelling and emoji alone", async () => {
  const { ok } = shell();
  const title = `${HIDING} ${SPELLING}`;
  await ok("task", "assign", "--task-id", "t", "--assigned-to", "builder", "--title", title, "--description", "");
  await ok("mail", "send", "builder", "s", title);
  await ok("write", "k", title);
  for (const line of ["task claim", "board", "task show t", "task list", "mail inbox", "brief", "read k"]) {
    expect(await ok(...line.split(" "), "--agent", "builder"), line).toContain(`${SHOWN} ${SPELLING}`);
  }
  expect(JSON.parse(await ok("task", "show", "t", "--json")).task.title).toBe(title);
});

test("so do the tools, in JSON that gives the same text back", async () => {
  const { assign, talk } = await openTools();
  await assign("t", { title: HIDING });
  const { text, json } = await talk("builder")("task_claim");
  expect([text.includes(SHOWN), json.title]).toEqual([true, HIDING]);
  expect((await talk("builder")("task_show", { task_id: HIDING })).text).toContain(SHOWN);
});
