import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import Type from "typebox";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openMemory } from "../../../src/index.js";
import { pathsOf, refusalOf } from "../../schemas/refusal.js";
import { scratchFolder } from "../../support/scratch.js";

async function open() {
  const memory = await openMemory({ path: scratchFolder() });
  onTestFinished(() => memory.close());
  return memory;
}

test("agents on two versions of a Zod schema work side by side", async () => {
  const memory = await open();
  const name = "deploy";
  const old = await memory.schema.register({ name, schema: z.object({ app: z.string() }) });
  const upgrade = { rename: { app: "service" } };
  const next = await memory.schema.register({ name, schema: z.object({ service: z.string() }), upgrade });
  expect((await memory.as("old").write({ key: "a", schema: old, value: { app: "api" } })).warnings).toEqual([]);
  await memory.write({ key: "b", value: { type: name, version: 1, data: { app: "web" } } });
  expect((await memory.read({ key: "a", schema: next })).value).toEqual({ service: "api" });
  expect((await memory.read({ key: "b", schema: next })).value).toEqual({ service: "web" });
  expect(pathsOf(await refusalOf(memory.write({ key: "c", schema: next, value: { app: "api" } })))).toEqual([
    "service",
  ]);
});

test("a refinement holds on typed writes, and a typed read refuses another type", async () => {
  const memory = await open();
  const even = await memory.schema.register({
    name: "even",
    schema: z.object({ n: z.int().refine((n) => n % 2 === 0) }),
  });
  const any = await memory.schema.register({ name: "any", schema: Type.Object({ n: Type.Integer() }) });
  expect(pathsOf(await refusalOf(memory.write({ key: "k", schema: even, value: { n: 1 } })))).toEqual(["n"]);
  await memory.write({ key: "k", schema: any, value: { n: 1 } });
  expect((await refusalOf(memory.read({ key: "k", schema: even }))).message).toContain("any");
});

test("Zod's JSON Schema output is registered as it is, and what JSON cannot hold is refused", async () => {
  const memory = await open();
  await memory.schema.register({ name: "closed", schema: z.toJSONSchema(z.object({ n: z.int() })) });
  expect((await memory.schema.show({ name: "closed" })).schema.additionalProperties).toBe(false);
  expect(
    (await refusalOf(memory.schema.register({ name: "dated", schema: z.object({ at: z.date() }) }))).message,
  ).toContain("Date");
});

test("the manual's example runs, and its types are inferred", () => {
  const example = /typed-records\.test\.ts -->\n```ts\n(.*?)```/s.exec(readFileSync("docs/schemas.md", "utf8"))[1];
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(resolve("."), join(cwd, "node_modules/memory-sync"));
  for (const name of ["zod", "typebox", "@types"])
    symlinkSync(resolve("node_modules", name), join(cwd, "node_modules", name));
  writeFileSync(join(cwd, "example.mjs"), example);
  expect(
    execFileSync(process.execPath, ["example.mjs"], {
      cwd,
      encoding: "utf8",
      env: { ...process.env, FORCE_COLOR: "0", NO_COLOR: undefined },
    }),
  ).toBe("4\n");

  const mistakes = `
    // @ts-expect-error
    await memory.write({ key: "k", schema: deploy, value: { service: "api", replicas: "3" } });
    // @ts-expect-error
    value.missing;
    const box = await memory.schema.register({ name: "b", schema: (await import("typebox")).Object({ n: (await import("typebox")).Number() }) });
    const n: number = (await memory.read({ key: "k", schema: box })).value.n;`;
  writeFileSync(join(cwd, "example.mts"), example + mistakes);
  const flags = "--noEmit --strict --skipLibCheck --module nodenext --target esnext --types node example.mts".split(
    " ",
  );
  const tsc = spawnSync(process.execPath, [resolve("node_modules/typescript/bin/tsc"), ...flags], {
    cwd,
    encoding: "utf8",
  });
  expect([tsc.stdout, tsc.status]).toEqual(["", 0]);
});
