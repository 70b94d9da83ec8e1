import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { openMemory } from "../../src/index.js";
import { Engine } from "../../src/memory/calls/engine.js";
import { localConnection } from "../../src/operations/connection.js";
import { builtInExamples } from "../../src/schemas/built-in-examples.js";
import { fromStored } from "../../src/schemas/evolution/built-in-minors.js";
import { recordSchemas } from "../../src/schemas/records.js";
import { integer, object, pathsOf, refusalOf, text } from "../schemas/refusal.js";
import { backends } from "../support/backends.js";
import { scratchFolder } from "../support/scratch.js";

const name = "incident";
const v1 = object({ title: text, level: { enum: ["minor", "major"] } });
const v2 = object({ summary: text, level: { enum: [1, 2] } });
const v3 = object({ ...v2.properties, owner: text });
const toV2 = { rename: { title: "summary" }, map: { level: { major: 1, minor: 2 } } };
const outage = { title: "Down", level: "major" };

async function open(options) {
  const memory = await openMemory({ ...options, durability: "process" });
  onTestFinished(() => memory.close());
  return memory;
}

/** Another process with the store open, which runs `script` with `memory` and prints lines. */
function startAgent(options, script) {
  const start = `import { openMemory } from "memory-sync"; const memory = await openMemory(${JSON.stringify(options)});`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", start + script], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return { child, line: async () => (await lines.next()).value };
}

describe.each(backends)("on $name", ({ fresh }) => {
  async function withIncidents(options = fresh()) {
    const memory = await open(options);
    await memory.schema.register({ name, schema: v1 });
    await memory.write({ key: "bare", schema: name, value: outage });
    await memory.write({ key: "wrapped", value: { type: name, version: 1, data: outage } });
    return memory;
  }

  test("a process that is already running enforces a new type, and each new version", async () => {
    const options = fresh();
    const memory = await open(options);
    const agent = startAgent(
      options,
      `for await (const line of (await import("node:readline")).createInterface({ input: process.stdin }))
         console.log(await memory.write({ key: "k", value: JSON.parse(line) }).then(() => "stored", (error) => error.code));`,
    );
    const write = (data) =>
      agent.child.stdin.write(`${JSON.stringify({ type: name, version: 1, data })}\n`) && agent.line();
    expect(await write({})).toBe("stored");
    expect(await memory.schema.register({ name, schema: v1 })).toMatchObject({ version: "1.0", bump: "new" });
    expect([await write({}), await write({ ...outage, cost: "?" }), await write(outage)]).toEqual([
      "invalid",
      "stored",
      "stored",
    ]);
    const wider = object({ title: text, level: text, "cost?": integer });
    expect(await memory.schema.register({ name, schema: wider })).toMatchObject({ version: "1.1", bump: "minor" });
    expect([await write({ ...outage, cost: "?" }), await write({ ...outage, level: "any" })]).toEqual([
      "invalid",
      "stored",
    ]);
  });

  test("a major names what breaks and needs an upgrade that works on the stored records", async () => {
    const memory = await withIncidents();
    const breaking = [
      "summary is new and required.",
      "title was removed.",
      'level no longer takes "minor" or "major".',
    ];
    const report = await memory.schema.register({ name, schema: v2, dry_run: true });
    expect(report).toMatchObject({ version: "2.0", bump: "major", registered: false, breaking });
    expect(report.problems).toEqual([expect.stringContaining("needs an upgrade")]);
    expect(
      (await refusalOf(memory.schema.register({ name, schema: v2 }))).issues.map(({ message }) => message),
    ).toEqual(breaking);
    const halfDone = await refusalOf(memory.schema.register({ name, schema: v2, upgrade: { rename: toV2.rename } }));
    expect(halfDone.message).toMatch(/fails on 2 of 2.*"bare": level must be 1 or 2/s);
    expect(await memory.schema.register({ name, schema: v2, upgrade: toV2, dry_run: true })).toMatchObject({
      problems: [],
      records_checked: 2,
    });
    expect((await memory.schema.show({ name })).versions).toEqual(["1.0"]);
  });

  test("old records read at a new version through each step, and stay as they were", async () => {
    const memory = await withIncidents();
    const stored = await memory.read({ key: "bare" });
    await memory.schema.register({ name, schema: v2, upgrade: toV2 });
    await memory.schema.register({ name, schema: v3, upgrade: { default: { owner: "ops" } } });
    await memory.write({ key: "late", schema: name, value: outage });
    const data = { summary: "Down", level: 1, owner: "ops" };
    expect(await memory.read({ key: "bare", version: 3 })).toEqual({ ...stored, value: data, version: 3 });
    expect((await memory.read({ key: "late", version: 2, raw: true })).value_json).toBe('{"level":1,"summary":"Down"}');
    expect((await memory.read({ key: "wrapped", version: 3 })).value).toEqual({ type: name, version: 3, data });
    expect(await memory.read({ key: "bare" })).toEqual(stored);

    await memory.write({ key: "new", schema: name, value: data });
    await memory.write({ key: "plain", value: 1 });
    for (const input of [
      { key: "new", version: 1 },
      { key: "bare", version: 4 },
      { key: "plain", version: 1 },
    ]) {
      expect(pathsOf(await refusalOf(memory.read(input)))).toEqual(["version"]);
    }
  });

  test("an optional field that a stored record conflicts with is a major", async () => {
    const memory = await withIncidents();
    await memory.write({ key: "odd", schema: name, value: { ...outage, cost: "high" } });
    const schema = object({ ...v1.properties, "cost?": integer });
    expect((await refusalOf(memory.schema.register({ name, schema }))).message).toMatch(
      /a major.*"odd": cost must be an integer/s,
    );
    expect(await memory.schema.register({ name, schema, upgrade: { map: { cost: { high: 100 } } } })).toMatchObject({
      version: "2.0",
    });
  });

  /** Registers a new optional field, running `meanwhile` just before the registration's nth commit. */
  async function raceRegistration(nth, meanwhile) {
    const options = fresh();
    const other = await withIncidents(options);
    const engine = new Engine({ settings: options }, { notify() {} });
    onTestFinished(() => engine.close());
    const commit = engine.store.commit.bind(engine.store);
    let [commits, writing] = [0, undefined];
    engine.store.commit = async (each) => {
      if (++commits === nth) {
        writing = other.write({ key: "a", schema: name, value: { ...outage, cost: "?" } }).then(
          () => "stored",
          (error) => error.code,
        );
        await meanwhile(writing, other);
      }
      return commit(each);
    };
    const input = { name, schema: object({ ...v1.properties, "cost?": integer }) };
    const registering = await localConnection(engine)
      .call("schema.register", input)
      .then(
        () => "registered",
        (error) => error.code,
      );
    return [registering, await writing];
  }

  test("a record written after the scan is tried too", async () => {
    expect(await raceRegistration(1, (writing) => writing)).toEqual(["invalid", "stored"]);
  });

  test("a record sent at the last moment waits, and meets the new version", async () => {
    // Once later writes have landed, this one would have too, had it not been held.
    const laterWrites = async (_, other) => {
      for (let value = 0; value < 5; value++) await other.write({ key: "b", value });
    };
    expect(await raceRegistration(2, laterWrites)).toEqual(["registered", "invalid"]);
  });

  test("a registration that stalls lets writers go on, and does not overlook them", async () => {
    expect(await raceRegistration(2, (writing) => writing)).toEqual(["invalid", "stored"]);
  });

  test("a busy writer of the old version neither blocks a major nor loses a write to it", async () => {
    const options = { ...fresh(), durability: "process" };
    const memory = await withIncidents(options);
    const agent = startAgent(
      options,
      `let going = true, count = 0; process.stdin.on("end", () => { going = false; }).resume();
       for (; going; count++) {
         await memory.write({ key: "w" + count, schema: "incident", value: ${JSON.stringify(outage)} });
         if (count === 5) console.log("writing");
         await new Promise((resolve) => setTimeout(resolve, 1));
       }
       console.log(count); await memory.close();`,
    );
    await agent.line();
    expect(await memory.schema.register({ name, schema: v2, upgrade: toV2 })).toMatchObject({
      version: "2.0",
      registered: true,
    });
    agent.child.stdin.end();
    const [count] = await Promise.all([agent.line(), once(agent.child, "exit")]);
    expect((await memory.keys({ prefix: "w", type: name, limit: 10_000 })).keys).toHaveLength(Number(count) + 1);
  });

  test("agents that register as they start, together or with an old schema, change nothing twice", async () => {
    const options = fresh();
    const fleet = [await withIncidents(options), await open(options), await open(options)];
    const results = await Promise.all(
      fleet.map((memory) => memory.schema.register({ name, schema: v2, upgrade: toV2 })),
    );
    expect(results.map(({ bump }) => bump).sort()).toEqual(["major", "none", "none"]);
    expect(await fleet[1].schema.register({ name, schema: v1 })).toMatchObject({ version: "1.0", registered: false });
    expect((await fleet[2].schema.list()).schemas.at(-1)).toMatchObject({
      name,
      version: "2.0",
      versions: ["1.0", "2.0"],
    });
  });
});

describe("upgrades", () => {
  test("one that a later old record fails is warned of, and can be corrected", async () => {
    const memory = await open({ path: scratchFolder() });
    await memory.schema.register({ name, schema: v1 });
    expect((await memory.schema.register({ name, schema: v2, upgrade: {} })).warnings[0]).toContain(
      "summary is missing",
    );
    await memory.write({ key: "k", schema: name, value: outage });
    await refusalOf(memory.read({ key: "k", version: 2 }));
    expect(await memory.schema.register({ name, schema: v2, upgrade: toV2 })).toMatchObject({ version: "2.1" });
    expect(await memory.schema.register({ name, schema: v2, upgrade: {} })).toMatchObject({ bump: "none" });
    expect((await memory.read({ key: "k", version: 2 })).value).toEqual({ summary: "Down", level: 1 });
  });

  test("one that would never run is refused", async () => {
    const memory = await open({ path: scratchFolder() });
    await memory.schema.register({ name, schema: v1 });
    const schema = object({ ...v1.properties, "owner?": text });
    expect(
      pathsOf(await refusalOf(memory.schema.register({ name, schema, upgrade: { default: { owner: "ops" } } }))),
    ).toEqual(["upgrade"]);
  });
});

describe("a built-in type", () => {
  const audit = "audit_report";
  const edited = (edit) => {
    const schema = JSON.parse(readFileSync(`dist/schemas/${audit}.json`, "utf8"));
    edit(schema);
    return schema;
  };

  test("takes a fleet's optional fields, and keeps its own rules", async () => {
    const memory = await open({ path: scratchFolder() });
    expect(await memory.schema.register({ name: audit, schema: edited(() => {}) })).toMatchObject({ bump: "none" });
    const schema = edited((copy) => Object.assign(copy.properties.findings.items.properties, { cwe: integer }));
    expect(await memory.schema.register({ name: audit, schema })).toMatchObject({
      version: "1.2",
      changes: ["findings[].cwe is a new optional field."],
    });
    expect(await memory.schema.register({ name: audit, schema })).toMatchObject({ version: "1.2", bump: "none" });
    const value = {
      ...builtInExamples.audit_report,
      timestamp: "2026-02-30",
      findings: [{ severity: "low", cwe: "79" }],
    };
    expect(pathsOf(await refusalOf(memory.write({ key: "k", schema: audit, value })))).toEqual([
      "findings[0].cwe",
      "timestamp",
    ]);
  });

  test.each([
    (copy) => copy.required.push("timestamp"),
    (copy) => copy.required.pop(),
    (copy) => copy.properties.verdict.enum.push("maybe"),
    (copy) => delete copy.properties.attempt,
    (copy) => Object.assign(copy, { additionalProperties: false }),
  ])("takes no other change: %s", async (edit) => {
    const memory = await open({ path: scratchFolder() });
    expect(
      (await refusalOf(memory.schema.register({ name: audit, schema: edited(edit), upgrade: {} }))).message,
    ).toContain("built in");
  });

  test("keeps fields that are newer than a fleet's stored copy", () => {
    const { attempt: _, ...earlier } = recordSchemas.audit_report.properties;
    const schema = { ...recordSchemas.audit_report, properties: { ...earlier, team: text } };
    const { versions } = fromStored({ name: audit, versions: [{ major: 1, minor: 1, schema }] });
    expect(versions.at(-1)).toMatchObject({
      minor: 2,
      schema: { properties: { attempt: { minimum: 1 }, team: text } },
    });
  });
});

test("the built-in examples name the fleet's own agents, so they can be written as they are", async () => {
  const memory = await open({ path: scratchFolder(), agents: ["ada", "bob"] });
  for (const schema of ["task_assignment", "status_update", "coordination_message"]) {
    const { example } = await memory.schema.show({ name: schema });
    await memory.write({ key: schema, schema, value: example });
  }
  expect((await memory.task.show({ task_id: "t-42" })).task).toMatchObject({ assigned_by: "bob", holder: "ada" });
});

test("validate, show, list and a dry run create no store", async () => {
  const path = join(scratchFolder(), "none");
  const memory = await open({ path });
  for (const { name } of (await memory.schema.list()).schemas) {
    const { example, fields } = await memory.schema.show({ name });
    expect(await memory.validate({ schema: name, value: example })).toEqual({
      valid: true,
      schema: name,
      version: 1,
      warnings: [],
    });
    expect(fields.filter((row) => row.required && !row.field.includes(".")).map((row) => row.field)).toEqual(
      recordSchemas[name].required,
    );
  }
  await memory.schema.register({ name, schema: v1, dry_run: true });
  expect((await refusalOf(memory.validate({ value: { type: "status_updat", data: {} } }))).issues[0].suggestion).toBe(
    "status_update",
  );
  expect(pathsOf(await refusalOf(memory.validate({ value: outage })))).toEqual(["schema"]);
  expect(pathsOf(await refusalOf(memory.schema.register({ name: "a@2", schema: v1 })))).toEqual(["name"]);
  expect(existsSync(path)).toBe(false);
});

test("an operation's input is refused with every problem, unknown fields among them", async () => {
  const memory = await open({ path: scratchFolder() });
  const { issues } = await refusalOf(
    memory.write({ key: undefined, value: 1, ttl: "5", ifRevision: 1, other: undefined }),
  );
  expect(issues.map(({ path, suggestion }) => [path, suggestion])).toEqual([
    ["key", undefined],
    ["ttl", undefined],
    ["ifRevision", "if_revision"],
  ]);
  expect(pathsOf(await refusalOf(memory.validate({ value: undefined })))).toEqual(["value"]);
  for (const input of [null, "key", { key: "k", value: 1, ttl: 5n }]) await refusalOf(memory.write(input));
});

test("the library's bundle generates no code", () => {
  const files = readdirSync("dist/library").map((file) => readFileSync(join("dist/library", file), "utf8"));
  expect(files.some((code) => code.includes("unevaluatedProperties"))).toBe(true);
  // RE2 has a method of its own named eval.
  expect(
    files.flatMap((code) => code.match(/new (globalThis\.)?Function\b|(?<![.\w])eval\((?![\w, ]*\) \{)/g) ?? []),
  ).toEqual([]);
});

test("a valid built-in record is written without loading the validator", () => {
  const folder = scratchFolder();
  const hasValidator = (file) => file.endsWith(".js") && readFileSync(file, "utf8").includes("function CheckSchema(");
  expect(readdirSync("dist/library").filter((file) => hasValidator(join("dist/library", file)))).toHaveLength(1);
  cpSync("dist/library", folder, { recursive: true, filter: (file) => !hasValidator(file) });
  writeFileSync(join(folder, "package.json"), '{"type":"module"}');
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  const script = `const memory = await (await import("./index.js")).openMemory({ path: "store" });
    for (const [schema, value] of Object.entries(${JSON.stringify(builtInExamples)})) await memory.write({ key: schema, schema, value });
    console.log((await memory.keys()).keys.length + " keys"); await memory.close();`;
  expect(execFileSync(process.execPath, ["--input-type=module", "-e", script], { cwd: folder, encoding: "utf8" })).toBe(
    "6 keys\n",
  );
});
