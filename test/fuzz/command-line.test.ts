import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDuration } from "../../src/doors/cli/parse/field-values.js";
import { operationList } from "../../src/operations/table.js";
import { restore } from "../formats/saved-stores.js";
import { runInProcess } from "../support/command.js";
import { openForTest, sqliteStore } from "../support/server.js";
import { fuzz, oddNumber, oddText, outcomeOf } from "./fuzzing.js";

const joined = (pieces, maxLength) => fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(""));
const plainWords = /^(?![\s\S]*(is not a function|Cannot (read prop|convert|destructure)|\[object |\n +at ))/;

test("agent:key:value stores that value under that key for that agent, or fails and stores nothing", async () => {
  const store = sqliteStore();
  const memory = await openForTest(store);
  await memory.init();
  const name = fc.oneof(
    { arbitrary: joined(["a", "b", "書", " ", "-", "{", '"', "@"], 3), weight: 6 },
    oddText.filter((text) => !text.includes(":")),
  );
  const value = fc.oneof(
    joined([...':{}[]",\\ \n@-1a', '"a"', "null", "1e999", "12345678901234567890", "\ufeff"], 6),
    fc.json({ maxDepth: 2 }),
    oddText,
  );
  let stored = 0;
  await fuzz(fc.tuple(name, name, value), 150, async ([agent, key, text]) => {
    const before = (await memory.stats()).revision;
    const { code, stdout, stderr } = await runInProcess(["--path", store.path, `--write=${agent}:${key}:${text}`], {
      cwd: store.path,
    });
    const { changes } = await memory.changes({ after: before });
    expect(stdout + stderr).toMatch(plainWords);
    if (code !== 0) return expect([code, changes]).toEqual([1, []]);
    expect(changes).toMatchObject([{ key, agent_id: agent }]);
    // As in memory_sync.py: JSON if it parses, and otherwise text.
    const meant = await Promise.resolve(text)
      .then(JSON.parse)
      .catch(() => text);
    expect(JSON.parse((await memory.read({ key, raw: true })).value_json)).toEqual(meant);
    stored++;
  });
  expect(stored).toBeGreaterThan(30);
});

test("a duration is a plain number and one unit, and anything else is refused", async () => {
  const seconds = { "": 1, ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
  await fuzz(joined([..."0159.smhdw", ..."159", ..."-+ ,eMyx\n٣"], 4), 1500, async (text) => {
    const [amount, unit] = text.split(/(?![\d.])(.*)/s).concat("", "");
    const isSound = /\d$/.test(amount) && !Number.isNaN(Number(amount)) && unit in seconds;
    const { result } = await outcomeOf(() => parseDuration(text, "--ttl"), ["invalid"]);
    expect(result).toBe(isSound ? amount * seconds[unit] : undefined);
  });
});

test("a time in a record is refused, or stays as written and leaves the task usable", async () => {
  const coordinator = (await openForTest(sqliteStore())).as("coordinator");
  const part = (...choices) => fc.constantFrom(...choices);
  const times = fc.tuple(
    part("0000", "0099", "1969", "2028", "9999", "+10000"),
    part("-01-01", "-02-29", "-12-31"),
    part("", "T00:00", " 23:59:59.9999999", "T24:00", "t23:59:60"),
    part("", "Z", "+23:59", "-23:59", "+24", " UTC"),
  );
  await fuzz(times, 100, async (parts) => {
    const deadline = parts.join("");
    const assign = () => coordinator.task.assign({ assigned_to: "coordinator", title: "", description: "", deadline });
    const { result, error } = await outcomeOf(assign, ["invalid"]);
    if (error) return expect(error.issues).toMatchObject([{ path: "deadline" }]);
    const { task } = await coordinator.task.claim();
    expect([task.task_id, task.deadline]).toEqual([result.task.task_id, deadline]);
  });
});

test("junk after any flag of any command ends in an answer or a refusal in plain words", async () => {
  const { path } = await restore("sqlite-1");
  const lines = operationList
    .filter(([, { local }]) => !local)
    .map(([name, { input }]) => {
      const flags = Object.keys(input.properties)
        .filter((field) => field !== "wait")
        .map((field) => `--${field.replaceAll("_", "-")}`);
      const word = fc.oneof(
        fc.constantFrom(...flags, "--input", "--json"),
        fc.constantFrom("held", "plan", "{}", "[1]", "-", "--"),
        oddText.filter((text) => !text.startsWith("@")),
        oddNumber.map(String),
      );
      return fc.array(word, { maxLength: 4 }).map((words) => [...name.split("."), ...words]);
    });
  await fuzz(fc.noBias(fc.oneof(...lines)), 150, async (line) => {
    const { code, stdout, stderr } = await runInProcess(["--path", path, "--agent", "builder-2", ...line], {
      cwd: path,
    });
    expect(stderr).toMatch(plainWords);
    expect(code, stderr + stdout).toBeLessThan(6);
  });
});
