import { hasCode, type Issue, MemorySyncError } from "../../../errors.js";
import { schemaOperations } from "../../../operations/schemas.js";
import type { InputOf } from "../../../operations/table.js";
import type { Command } from "../command.js";
import { recordsIn } from "../parse/record-files.js";
import { safeLine } from "../render/safe-text.js";
import { counted } from "../render/wording.js";

/** With --json, problems are held until the end, so only this many are. */
const MOST_LISTED = 1000;

export const command: Command<Partial<InputOf<"validate">> & { files?: string[] }> = {
  summary: "Check records in JSON or JSON Lines files as write would, without storing them.",
  positional: ["files"],
  input: {
    type: "object",
    properties: {
      files: { type: "array", items: { type: "string" }, description: "Files to check; - is stdin" },
      ...schemaOperations.validate.input.properties,
      value: { description: "In place of files: one record" },
    },
  },
  examples: ["validate findings.jsonl --schema research_finding"],
  async run(invocation, { files = [], ...input }) {
    if (files.length > 0 === (input.value !== undefined)) {
      throw new MemorySyncError("usage", "Name the files to check (- is stdin), or give one record with --value.");
    }
    if (input.value !== undefined) return invocation.perform("validate", { ...input, value: input.value });
    const named = input.schema ?? input.name;
    // A schema that is not known is one mistake, not one for each record.
    if (named !== undefined) await invocation.call("schema.show", { name: named });

    const issues: (Issue & { file: string; line: number })[] = [];
    const warnings = new Set<string>();
    let [records, failed] = [0, 0];
    for (const file of files) {
      for await (const { line, parse } of recordsIn(file, invocation.terminal)) {
        invocation.onProgress({ step: "Checked", done: ++records });
        try {
          for (const warning of (await invocation.call("validate", { ...input, value: parse() })).warnings) {
            if (warnings.has(warning) || warnings.size >= MOST_LISTED) continue;
            warnings.add(warning);
            invocation.notice(`warning: ${file}:${line}: ${warning}`);
          }
        } catch (error) {
          if (!hasCode(error, "invalid") && !hasCode(error, "too_large")) throw error;
          failed++;
          for (const issue of error.issues.length > 0 ? error.issues : [{ path: "", message: error.message }]) {
            if (!invocation.flags.json) invocation.print(safeLine(`${file}:${line}: ${issue.message}`));
            else if (issues.length < MOST_LISTED) issues.push({ file, line, ...issue });
          }
        }
      }
    }
    if (failed > 0) {
      throw new MemorySyncError(
        "invalid",
        `${failed} of ${counted(records, "record")} ${failed === 1 ? "is" : "are"} not valid.`,
        { issues },
      );
    }
    if (invocation.flags.json) return invocation.printJson({ valid: true, records, warnings: [...warnings] });
    return invocation.print(`${counted(records, "record")} ${records === 1 ? "is" : "are"} valid.`);
  },
};
