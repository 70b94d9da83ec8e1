import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseJson } from "../../src/json/parse.js";
import { codeOf } from "../support/doors.js";
import { hasPythonPackages, pythonProgram } from "../support/python.js";
import { scratchFolder } from "../support/scratch.js";
import { openForTest } from "../support/server.js";

const program = join(import.meta.dirname, "pydantic-cases.py");
const cases = hasPythonPackages ? parseJson(execFileSync(pythonProgram("python"), [program]).toString()) : { any: {} };

test.skipIf(!hasPythonPackages).each(Object.entries(cases))(
  "Pydantic's %s takes what Pydantic writes, and refuses what it refuses",
  async (_, { schemas, written, refused }) => {
    const memory = await openForTest({ path: scratchFolder(), durability: "process" });
    for (const [at, schema] of schemas.entries()) {
      const { name } = await memory.schema.register({ name: `case${at}`, schema });
      const write = (value_json) => memory.write({ key: "k", schema: name, value_json });
      for (const text of written) await write(text);
      for (const text of refused) expect(await codeOf(write(text)), text).toBe("invalid");
    }
  },
);
