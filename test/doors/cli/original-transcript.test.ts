import { realpathSync } from "node:fs";
import { expect, test } from "vitest";
import { fixture, shell } from "./shell.js";

const steadied = (text) =>
  text
    .replace(/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}/g, "<time>")
    .replace(/(db_size_bytes": |DB size: )\d+/, "$1<size>");

const lessOne = (pattern) => (text) => text.replace(pattern, (_, before, count) => `${before}${count - 1}`);
const has = (args, start) => args.some((word) => word.startsWith(start));

/** Every way in which the answers differ, each of which docs/switching.md lists. */
const differences = {
  "no events folder": (text) => text.replace(/ {2}Events directory: .*\n/, ""),
  "hints name this program": (text) =>
    text
      .replace("python memory_sync.py", "memory-sync")
      .replace("See references/memory-schemas.md for", "Run memory-sync schema show NAME for"),
  "a stored null is a value": (text) => text.replace("No value found for key: nothing", "Value for nothing:\nnull"),
  "agent_count counts": (text) => text.replace('"agent_count": 0', '"agent_count": 4'),
  "reads are not events": (text) => text.replace(/(total_events": |Total events: )8/, "$15"),
  // The script stored the broken record, so each count that it was in is one lower.
  "broken JSON is refused": (text) =>
    [
      /(Keys \()(5)/,
      /(coordinator +)(3)/,
      /("write_count": )(3)/,
      /(total_shared_keys": |Shared keys: )(\d)/,
      /(total_events": |Total events: )(\d)/,
      /(total_operations": |Migration complete: )(\d)/,
    ]
      .map(lessOne)
      .reduce((changed, change) => change(changed), text.replace(/ {2}broken .*\n/, "")),
  "a task's changes are events": (text) =>
    text.replace(/(?<=total_events": |Total events: )\d/, (count) => Number(count) + 1),
};

test("the transcript of memory_sync.py replays byte for byte, but for the listed differences", async () => {
  const { run, cwd } = shell();
  const met = new Set();
  for (const { args, exit, stdout, stderr_last_line } of fixture("cli-transcript.json")) {
    const answer = await run(...args);
    const about = args.join(" ");
    if (has(args, "coordinator:broken:")) {
      expect(answer, about).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/^Schema validation FAILED:\n {2}- .*column 17/),
      });
      continue;
    }
    expect(answer.code, about).toBe(exit);
    if (stdout.startsWith("Schema validation FAILED")) {
      // The wording of each problem is ours, but it is the same problems in the same frame.
      const named = [...stdout.matchAll(/- [^'\n]*'(\w+)'/g)].map(([, field]) => field);
      const [heading, ...problems] = answer.stdout.trimEnd().split("\n  - ");
      expect([heading, problems.length], about).toEqual(["Schema validation FAILED:", named.length]);
      for (const field of named) expect(problems.join(), about).toContain(field);
      continue;
    }
    let expected = steadied(stdout).replaceAll("<dir>", realpathSync(cwd));
    for (const [name, change] of Object.entries(differences)) {
      if (change(expected) !== expected) met.add(name);
      expected = change(expected);
    }
    expect(steadied(answer.stdout), about).toBe(expected);
    if (stderr_last_line) expect(answer.stderr, about).toMatch(/redis|--ttl|notaport/);
    else if (!has(args, "coordinator:current_task") && !has(args, "research:progress"))
      expect(answer.stderr, about).toBe("");
  }
  expect([...met].sort()).toEqual(Object.keys(differences).sort());
});
