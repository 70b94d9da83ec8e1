import { describe, expect, test } from "vitest";
import { doors, failure, openFleet } from "../support/doors.js";

const finding = (summary, fields = {}) => ({ topic: "Rate limit", summary, confidence: 0.5, sources: [], ...fields });
const WRONG = "The billing API allows 100 requests a minute";
const RIGHT = "The billing API allows 500 requests a minute";

const found = async (memory) => (await memory.search({ query: "billing requests" })).results.map(({ key }) => key);
const listed = async (memory, input = {}) => (await memory.finding.list(input)).findings.map(({ key }) => key);

describe.each(doors)("findings on $name", (door) => {
  test("a close finding is named, and once superseded it keeps its history and leaves search and the list", async () => {
    const { memory, research, builder } = await openFleet(door);
    await research.finding.share({ ...finding("Deploys need two approvals"), topic: "Billing deploys" });
    const old = await research.finding.share(finding(WRONG));
    const fresh = await builder.finding.share(finding(RIGHT));
    expect([old.similar, fresh.similar]).toMatchObject([[], [{ key: old.key, summary: WRONG, agent_id: "research" }]]);

    const correction = finding(RIGHT, { supersedes: [old.key] });
    expect(await builder.finding.share(correction)).toMatchObject({
      ...{ key: fresh.key, existed: true, superseded: [old.key], similar: [], warnings: [] },
    });
    expect(await builder.finding.share(correction)).toMatchObject({ key: fresh.key, superseded: [], warnings: [] });
    expect(await found(memory)).toContain(fresh.key);
    expect([...(await found(memory)), ...(await listed(memory))]).not.toContain(old.key);
    expect((await memory.finding.list({ retired: true })).findings[0]).toMatchObject({
      key: old.key,
      retirement: { superseded_by: fresh.key, author: "research", agent_id: "builder" },
    });
    expect((await memory.read({ key: old.key, revision: old.revision })).value.data).toMatchObject(finding(WRONG));
  });

  test("a very long finding is the same only as it stands, and a short one whatever its case", async () => {
    const { research } = await openFleet(door);
    const existed = async (summary) => (await research.finding.share(finding(summary))).existed;
    const long = `${RIGHT}. `.repeat(500);
    const again = [];
    for (const summary of [long, long, long.toLowerCase(), RIGHT, RIGHT.toLowerCase()])
      again.push(await existed(summary));
    expect(again).toEqual([false, true, false, false, true]);
  });

  test("a close finding is named whether it is indexed yet or not, and not once it is gone", async () => {
    const { memory, research } = await openFleet(door);
    const similar = async (summary) => (await research.finding.share(finding(summary))).similar.map(({ key }) => key);
    await research.write({ key: "indexed", schema: "research_finding", value: finding(WRONG) });
    await found(memory);
    await research.write({ key: "recent", schema: "research_finding", value: finding(RIGHT) });
    expect(await similar(`${RIGHT} now`)).toEqual(["recent", "indexed"]);
    for (const key of ["recent", "indexed"]) await research.delete({ key });
    expect(await similar(`${WRONG} at night`)).toEqual([expect.stringMatching(/^findings/)]);
  });

  test("the same finding again gives the first one's key, also in a race, and says what it did not keep", async () => {
    const { memory, research, builder } = await openFleet(door);
    const shares = await Promise.all([research, builder, research].map((by) => by.finding.share(finding(WRONG))));
    expect(shares.map(({ existed }) => existed).sort()).toEqual([false, true, true]);
    const [{ key, revision }] = shares;
    const again = await builder.finding.share(finding(` ${WRONG.toUpperCase()}.`, { confidence: 0.9 }));
    expect(again).toMatchObject({ key, revision, existed: true, warnings: [expect.stringMatching(/own confidence/)] });
    expect(await listed(memory)).toEqual([key]);

    const surer = await builder.finding.share(finding(WRONG, { confidence: 0.9, supersedes: [key] }));
    expect(surer).toMatchObject({ existed: false, superseded: [key] });
    expect(await listed(memory)).toEqual([surer.key]);
    expect(await research.finding.share(finding(WRONG))).toMatchObject({ key: surer.key, existed: true });
  });

  test.each([
    ["Pass -v", "Pass -V"],
    ["The field is userId", "The field is userID"],
  ])("%j and %j are two findings", async (...summaries) => {
    const { memory, research } = await openFleet(door);
    for (const summary of summaries) await research.finding.share(finding(summary));
    expect(await listed(memory)).toHaveLength(2);
  });

  test("a write of a finding says that its supersedes retires nothing", async () => {
    const { research } = await openFleet(door);
    const { key } = await research.finding.share(finding(WRONG));
    const value = finding(RIGHT, { supersedes: [key] });
    expect(await research.write({ key: "limit", schema: "research_finding", value })).toMatchObject({
      applied: false,
      reason: expect.stringMatching(/finding\.share/),
    });
  });

  test("a briefing says that an input was retired, and why, in place of what it said", async () => {
    const { research, builder, assign } = await openFleet(door);
    const { key } = await research.finding.share(finding(WRONG));
    await assign("t1", { context_keys: [key] });
    const fresh = await research.finding.share(finding(RIGHT, { supersedes: [key] }));
    await builder.task.claim({ task_id: "t1" });
    const { text } = await builder.brief({});
    expect(text).toContain(`input "${key}" is a retired finding: "Superseded by ${fresh.key}"`);
    expect(text).not.toContain(WRONG);
  });

  test("retiring a finding retires its copies, and only naming it brings it back", async () => {
    const { memory, research, builder } = await openFleet(door);
    await research.write({ key: "bare", schema: "research_finding", value: finding(WRONG), ttl: 3600 });
    await research.write({ key: "wrapped", value: { type: "research_finding", version: 1, data: finding(WRONG) } });
    expect(await builder.finding.share(finding(WRONG))).toMatchObject({ key: "bare", existed: true });
    const before = await memory.read({ key: "bare" });

    const { retired } = await builder.finding.retire({ key: "wrapped", reason: "Measured on staging" });
    expect([retired.sort(), await found(memory), await listed(memory)]).toEqual([["bare", "wrapped"], [], []]);
    expect(await memory.read({ key: "bare" })).toMatchObject({
      ...{ schema: "research_finding", expires_at: before.expires_at },
      value: { summary: WRONG, retirement: { reason: "Measured on staging", superseded_by: null } },
    });
    const warnings = [expect.stringContaining("Measured on staging")];
    expect(await research.finding.retire({ key: "bare", reason: "Other" })).toMatchObject({ retired: [], warnings });
    const repeated = await research.finding.share(finding(WRONG));
    expect([repeated, await found(memory)]).toMatchObject([{ key: "wrapped", existed: true, warnings }, []]);
    const again = await research.finding.share(finding(WRONG, { supersedes: [repeated.key] }));
    expect([again, await found(memory)]).toMatchObject([{ existed: false, warnings }, [again.key]]);
  });

  test("a superseded finding that is shared again stays retired, unless it supersedes its correction", async () => {
    const { memory, research, builder } = await openFleet(door);
    const oldest = await research.finding.share(finding("The billing API has no limit on requests"));
    const wrong = finding(WRONG, { supersedes: [oldest.key] });
    const old = await research.finding.share(wrong);
    const fresh = await builder.finding.share(finding(RIGHT, { supersedes: [old.key] }));
    for (const again of [wrong, finding(WRONG)]) {
      const warnings = [expect.stringContaining(fresh.key)];
      expect(await research.finding.share(again)).toMatchObject({ key: old.key, existed: true, warnings });
    }
    expect([await found(memory), await listed(memory)]).toEqual([[fresh.key], [fresh.key]]);
    const back = await research.finding.share(finding(WRONG, { supersedes: [fresh.key] }));
    expect(await listed(memory)).toEqual([back.key]);
  });

  test("a key that is not a finding's is refused, and nothing is shared", async () => {
    const { memory, research } = await openFleet(door);
    await research.write({ key: "plan", value: { topic: "a", summary: "b" } });
    const refusal = async (fields) => failure(research.finding.share(finding(RIGHT, fields)));
    expect((await refusal({ supersedes: ["findings/none"] })).code).toBe("not_found");
    expect((await refusal({ supersedes: ["plan"] })).issues).toMatchObject([{ path: "supersedes" }]);
    expect((await refusal({ supersedes: [7] })).issues).toMatchObject([{ path: "supersedes[0]" }]);
    expect((await refusal({ supercedes: ["plan"] })).issues).toMatchObject([{ suggestion: "supersedes" }]);
    expect((await refusal({ retirement: {} })).issues).toMatchObject([{ path: "retirement" }]);
    expect((await failure(research.finding.retire({ key: "plan", reason: "Old" }))).code).toBe("invalid");
    expect(await listed(memory)).toEqual([]);
  });

  test("a briefing drops a retired finding, also from the task's own timeline, and shows copies once", async () => {
    const { research, builder, assign } = await openFleet(door);
    await assign("t1", { title: "Throttle calls to the billing API" });
    await builder.task.claim({ task_id: "t1" });
    const { key } = await builder.finding.share(finding(WRONG, { task_id: "t1" }));
    for (const at of [1, 2, 3])
      await research.write({ key: `c${at}`, schema: "research_finding", value: finding(WRONG) });
    const mentions = async (text) => (await builder.brief({})).text.split(text).length - 1;
    expect(await mentions(WRONG)).toBe(1);
    await research.finding.share(finding(RIGHT, { supersedes: [key] }));
    expect([await mentions(WRONG), await mentions(RIGHT)]).toEqual([0, 1]);
  });
});
