import { describe, expect, test } from "vitest";
import { doors, failure, openFleet } from "../support/doors.js";

const finding = (topic, summary, fields = {}) => ({ topic, summary, confidence: 0.5, sources: [], ...fields });
const named = ({ results }) => results.map((result) => result.key ?? result.id);

describe.each(doors)("search on $name", (door) => {
  test("finds keys, findings, tasks and mail, each with what names it", async () => {
    const { memory, research, builder, assign } = await openFleet(door);
    await builder.write({ key: "notes", value: { material: "birch plywood" } });
    const { key } = await research.finding.share(finding("Prices", "Plywood is cheapest", { tags: ["wood"] }));
    await assign("t1", { title: "Cut shelves", description: "From one plywood sheet" });
    const { message_id } = await builder.mail.send({ recipient: "research", subject: "Stock", body: "No plywood" });
    const { results, more } = await memory.search({ query: "plywood" });
    expect(more).toBe(false);
    expect(results.toSorted((a, b) => a.kind.localeCompare(b.kind))).toMatchObject([
      { kind: "finding", key, title: "Prices", snippet: "Plywood is cheapest; wood", confidence: 0.5, tags: ["wood"] },
      { kind: "key", key: "notes", title: "notes", snippet: "material: birch plywood", agent_id: "builder" },
      { kind: "message", id: message_id, title: "Stock", snippet: "No plywood", agent_id: "builder" },
      { kind: "task", id: "t1", title: "Cut shelves", state: "ready", agent_id: "coordinator" },
    ]);
  });

  test("sees each write, delete and expiry at once", async () => {
    const { memory, builder, assign, pass } = await openFleet(door);
    const find = async (query) => named(await memory.search({ query }));
    expect(await find("oak")).toEqual([]);
    await memory.write({ key: "a", value: "oak" });
    await memory.write({ key: "b", value: "oak", ttl: 60 });
    expect(await find("oak")).toEqual(["b", "a"]);
    await memory.write({ key: "a", value: "ash" });
    pass(61);
    expect([await find("oak"), await find("ash")]).toEqual([[], ["a"]]);
    await memory.delete({ key: "a" });
    await assign("t1");
    await builder.task.update({ task_id: "t1", status: "blocked", message: "Stopped", blockers: ["no ash left"] });
    expect(named(await memory.search({ query: "ash", type: "task" }))).toEqual(["t1"]);
    expect(await find("ash")).not.toContain("a");
  });

  test("ranks a title above a passing mention, and says when there are more", async () => {
    const { memory } = await openFleet(door);
    await memory.write({ key: "hinges", value: "brass, two for each door" });
    await memory.write({
      key: "diary",
      value: `${"Sanded and swept. ".repeat(40)}Bought hinges. ${"Rest. ".repeat(40)}`,
    });
    for (const key of "abc") await memory.write({ key, value: "something else" });
    const { results } = await memory.search({ query: "hinge" });
    expect(results.map(({ key }) => key)).toEqual(["hinges", "diary"]);
    expect(results[1].snippet).toMatch(/^\.\.\.\w.{30,60}Bought hinges\..*\.\.\.$/);
    expect(await memory.search({ query: "hinge", limit: 1 })).toMatchObject({
      results: [{ key: "hinges" }],
      more: true,
    });
  });

  test("filters by kind, record type, author, tag and confidence", async () => {
    const { memory, research, builder, assign } = await openFleet(door);
    const share = async (agent, key, fields) =>
      agent.write({ key, schema: "research_finding", value: finding("glue", `holds, says ${key}`, fields) });
    await share(research, "sure", { confidence: 0.9, tags: ["Wood"] });
    await share(builder, "unsure", { confidence: 0.2, tags: ["woodwork"] });
    await builder.write({ key: "plain", value: "glue" });
    await assign("t1", { title: "Buy glue" });
    const find = async (filters) => named(await memory.search({ query: "glue", ...filters })).sort();
    expect(await find({ type: "finding" })).toEqual(["sure", "unsure"]);
    expect(await find({ type: "research_finding" })).toEqual(["sure", "unsure"]);
    expect(await find({ type: "key" })).toEqual(["plain"]);
    expect(await find({ type: "task_assignment" })).toEqual(["t1"]);
    expect(await find({ by: "builder" })).toEqual(["plain", "unsure"]);
    expect(await find({ tag: "wood" })).toEqual(["sure"]);
    expect(await find({ min_confidence: 0.9 })).toEqual(["sure"]);
    expect(await find({ min_confidence: 0, by: "builder" })).toEqual(["unsure"]);
    expect((await failure(find({ type: "findings" }))).issues).toMatchObject([{ path: "type", suggestion: "finding" }]);
  });
});
