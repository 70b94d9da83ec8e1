import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { builtInExamples } from "../../src/schemas/built-in-examples.js";
import { checkRecord, envelopeTypeOf } from "../../src/schemas/check-record.js";
import { exampleOf } from "../../src/schemas/example.js";
import { explain } from "../../src/schemas/explain.js";
import { builtInTypes } from "../../src/schemas/record-type.js";
import { recordSchemas } from "../../src/schemas/records.js";
import { integer, object, pathsOf, refusalOf, text, typeOf } from "./refusal.js";

const check = (name, changes = {}, options?) =>
  checkRecord(builtInTypes[name], { ...builtInExamples[name], ...changes }, options);
const enveloped = (changes) =>
  checkRecord(builtInTypes.status_update, {
    type: "status_update",
    version: 1,
    data: builtInExamples.status_update,
    ...changes,
  });

describe("the six records", () => {
  test.each(Object.keys(recordSchemas))("%s takes its example, and names every missing field", async (name) => {
    expect(await check(name)).toEqual({ name, major: 1, data: builtInExamples[name], warnings: [] });
    expect(pathsOf(await refusalOf(checkRecord(builtInTypes[name], {})))).toEqual(recordSchemas[name].required);
  });

  test.each([
    ["task_assignment", { task_id: "" }, "task_id"],
    ["task_assignment", { task_id: undefined }, "task_id"],
    ["task_assignment", { deadline: "2026-02-30" }, "deadline"],
    ["task_assignment", { deadline: "tomorrow" }, "deadline"],
    ["task_assignment", { deadline: new Date(0) }, "deadline"],
    ["task_assignment", { dependencies: "t1" }, "dependencies"],
    ["status_update", { progress_pct: -0.5 }, "progress_pct"],
    ["status_update", { progress_pct: 100.1 }, "progress_pct"],
    ["status_update", { progress_pct: "50" }, "progress_pct"],
    ["status_update", { status: "completed", blockers: ["x"] }, "blockers"],
    ["status_update", { timestamp: "2026-01-01T25:00" }, "timestamp"],
    ["coordination_message", { priority: "low" }, "priority"],
    ["research_finding", { confidence: 80 }, "confidence"],
    ["research_finding", { sources: [{ url: "u" }, { title: "t" }] }, "sources[1].url"],
    ["builder_output", { files: [{ path: "a", lines: 1.5 }] }, "files[0].lines"],
    ["builder_output", { test_results: { failed: -1 } }, "test_results.failed"],
    ["audit_report", { findings: [{}] }, "findings[0].severity"],
    ["audit_report", { overall_score: 10n ** 20n }, "overall_score"],
  ])("%s refuses %o", async (name, changes, path) => {
    expect(pathsOf(await refusalOf(check(name, changes)))).toEqual([path]);
  });

  test.each([
    ["task_assignment", { deadline: null, priority: "critical", review_by: undefined }],
    ["task_assignment", { deadline: "2028-02-29" }],
    ["status_update", { progress_pct: -1, status: "completed", blockers: [] }],
    ["builder_output", { files: [{ path: "a", lines: 10n ** 20n }] }],
  ])("%s takes %o", async (name, changes) => {
    expect((await check(name, changes)).warnings).toEqual([]);
  });

  test("the fast check and the interpreter agree on any value of any field", async () => {
    const fields = Object.entries(recordSchemas).flatMap(([name, schema]) =>
      Object.keys(schema.properties).map((field) => [name, field]),
    );
    const values = fc.oneof(
      fc.jsonValue({ maxDepth: 1 }),
      fc.constantFrom(undefined, "", "high", "2026-13-01", -1, 0.5, 101, ["a"], [{}]),
    );
    const agrees = async ([name, field], value) => {
      const record = { ...exampleOf(recordSchemas[name]), [field]: value };
      const accepted = await checkRecord(builtInTypes[name], record).then(
        () => true,
        () => false,
      );
      expect(accepted).toBe(explain(recordSchemas[name], record).length === 0);
    };
    await fc.assert(fc.asyncProperty(fc.constantFrom(...fields), values, agrees), { seed: 1, numRuns: 1000 });
  });
});

describe("a refusal", () => {
  test.each([
    ["status_update", "status", "Done", "completed"],
    ["status_update", "status", "In Progress", "in_progress"],
    ["status_update", "status", "banana", undefined],
    ["task_assignment", "priority", "High", "high"],
    ["task_assignment", "priority", "medium", "normal"],
    ["audit_report", "verdict", "failed", "fail"],
  ])("of %s with %s %j suggests %j and lists the valid values", async (name, field, value, suggestion) => {
    const [issue] = (await refusalOf(check(name, { [field]: value }))).issues;
    expect([issue.path, issue.received, issue.suggestion]).toEqual([field, `"${value}"`, suggestion]);
    for (const choice of recordSchemas[name].properties[field].enum) expect(issue.message).toContain(`"${choice}"`);
  });

  test("holds every problem, with unknown agents among them", async () => {
    const knownAgent = (name) =>
      name === "auditor" ? undefined : { text: "is not a known agent.", suggestion: "engineer" };
    const changes = { assigned_to: "enginer", review_by: "auditor", context_keys: Array(12).fill(1), dependecies: [] };
    const { issues } = await refusalOf(check("task_assignment", changes, { knownAgent }));
    expect(issues).toHaveLength(14);
    expect(issues.slice(12).map((issue) => [issue.path, issue.suggestion])).toEqual([
      ["assigned_to", "engineer"],
      ["dependecies", "dependencies"],
    ]);
    await check("coordination_message", { recipient: "*broadcast*" }, { knownAgent });
  });

  test("stays short for a huge value", async () => {
    const error = await refusalOf(check("status_update", { status: "x".repeat(5e6), artifacts: Array(2e5).fill(0) }));
    expect(error.issues).toHaveLength(51);
    expect(error.message.length).toBeLessThan(4000);
    const extras = Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`${"k".repeat(300)}${at}`, 1]));
    expect((await check("status_update", extras)).warnings.join().length).toBeLessThan(8000);
  });
});

describe("unknown fields", () => {
  test("are kept and named, at any depth", async () => {
    const { warnings } = await check(
      "audit_report",
      JSON.parse('{"findings":[{"severity":"low","cwe":79}],"__proto__":1,"toString":2}'),
    );
    expect(warnings.map((warning) => warning.split(" ")[0])).toEqual(["findings[0].cwe", "__proto__", "toString"]);
  });

  test.each([
    ["task_assignment", { dependancies: [] }, "dependencies"],
    ["task_assignment", { contextKeys: [] }, "context_keys"],
    ["task_assignment", { dealdine: null }, "deadline"],
    ["status_update", { blocker: "x" }, "blockers"],
    ["audit_report", { findings: [{ severity: "low", recomendation: "" }] }, "recommendation"],
  ])("are refused in %s as slips: %j", async (name, changes, suggestion) => {
    expect((await refusalOf(check(name, changes))).issues).toMatchObject([{ suggestion }]);
  });

  test.each([
    ["task_assignment", { headline: "", dependents: [], context: "", reviewed_by: "", notes: "", task: "" }],
    ["status_update", { timestamp_ms: 1, blocked: true, attempts: 2, messages: [], state: "" }],
    ["coordination_message", { reply_by: "", reply: "", task_ids: [] }],
    ["research_finding", { flags: [], tasks: [], tabs: [] }],
    ["builder_output", { files: [{ path: "a", links: [] }], test_results: { paused: 1 } }],
  ])("are not mistaken for slips in %s: %j", async (name, changes) => {
    expect((await check(name, changes)).warnings.length).toBeGreaterThanOrEqual(Object.keys(changes).length);
  });
});

describe("an envelope", () => {
  test("is an object with a type and data", () => {
    expect([{ type: "a", data: 0 }, { type: "a" }, { type: 1, data: {} }, null, []].map(envelopeTypeOf)).toEqual([
      "a",
      ...Array(4),
    ]);
  });

  test.each([1, 1.1, "1", "1.1", 1.9, undefined])("of version %j is major 1", async (version) => {
    expect(await enveloped({ version })).toMatchObject({ major: 1, warnings: [] });
  });

  test.each([2, 0, "one", null, true, -1])("of version %j is refused", async (version) => {
    expect(pathsOf(await refusalOf(enveloped({ version })))).toEqual(["version"]);
  });

  test("must be of the named type and hold an object, and paths lead into it", async () => {
    expect(pathsOf(await refusalOf(enveloped({ type: "audit_report" })))).toEqual(["type"]);
    expect(pathsOf(await refusalOf(enveloped({ data: "{}" })))).toEqual(["data"]);
    expect(pathsOf(await refusalOf(enveloped({ data: {} })))).toContain("data.task_id");
  });

  test("is not confused with a bare record that has a type and data of its own", async () => {
    const click = { type: "click", data: { x: 1 } };
    expect((await checkRecord(typeOf(object({ type: text, data: {} })), click)).data).toBe(click);
  });
});

describe("a bare record that states no version", () => {
  const type = typeOf(object({ id: text, "size?": integer }), object({ id: text, "bytes?": integer }));

  test("goes to the newest major unless an older one fits better", async () => {
    expect(await checkRecord(type, { id: "a" })).toMatchObject({ major: 2, warnings: [] });
    expect(await checkRecord(type, { id: "a", size: 1 })).toMatchObject({
      major: 1,
      warnings: [expect.stringContaining("version 1")],
    });
  });

  test("is not let through by an older major that does not know its broken field", async () => {
    expect(pathsOf(await refusalOf(checkRecord(type, { id: "a", bytes: "many" })))).toEqual(["bytes"]);
  });
});
