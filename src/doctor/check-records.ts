import { setImmediate } from "node:timers/promises";
import { flagWords } from "../briefing/command-lines.js";
import { hasCode } from "../errors.js";
import { recordAt, typeNameOf } from "../memory/record-types/stored-record.js";
import { counted, show } from "../schemas/issues.js";
import { newestOf, type RecordType } from "../schemas/record-type.js";
import type { Entry } from "../storage/backend.js";
import { FIRST_USER_KEY } from "../storage/key-space.js";
import { type CheckContext, type Finding, MOST_LISTED } from "./finding.js";

/** Records that memory_sync.py let through, that were edited by hand, or that are older than their type. */
export async function checkRecords({ call, command }: CheckContext): Promise<Finding[]> {
  const { store, registry } = call.engine;
  const types = new Map((await registry.all()).map((type) => [type.name, type]));
  const names = [...types.keys()];
  const findings: Finding[] = [];
  let [done, broken] = [0, 0];
  for await (const page of store.pages({ start: FIRST_USER_KEY })) {
    call.signal?.throwIfAborted();
    for (const entry of page) {
      if (entry.type === null && !names.some((name) => entry.value.includes(name))) continue;
      const problem = await problemOf(entry, types);
      if (!problem || ++broken > MOST_LISTED) continue;
      const schema = ["--schema", problem.name, "--if-revision", String(entry.revision)];
      const fix = command("write", ...flagWords("--key", entry.key), "--value", "@CORRECTED_FILE", ...schema);
      const message = `${show(entry.key)} is not a valid ${problem.name}: ${problem.reason}`;
      findings.push({ severity: "problem", check: "records", message, fix });
    }
    done += page.length;
    call.onProgress?.({ step: "check records", done });
    await setImmediate();
  }
  if (broken <= MOST_LISTED) return findings;
  const message = `Another ${counted(broken - MOST_LISTED, "record")} broke a schema. Mend those above to see them.`;
  return [...findings, { severity: "problem", check: "records", message, fix: command("doctor") }];
}

async function problemOf(entry: Entry, types: Map<string, RecordType>) {
  let type: RecordType | undefined;
  try {
    type = types.get(typeNameOf(entry) ?? "");
    if (type) await recordAt(type, entry, newestOf(type).major);
    return undefined;
  } catch (error) {
    if (!hasCode(error, "invalid") && !hasCode(error, "too_large")) throw error;
    const [first, ...others] = error.issues;
    const rest = others.length > 0 ? ` It has ${counted(others.length, "more problem")}.` : "";
    return type && { name: type.name, reason: (first?.message ?? error.message) + rest };
  }
}
