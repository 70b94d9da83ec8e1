import { Readable } from "node:stream";
import { resolvePath } from "../../../config/config-file.js";
import { MemorySyncError } from "../../../errors.js";
import { transferOperations } from "../../../operations/transfer.js";
import { defineCommand } from "../command.js";

export const command = defineCommand({
  summary: transferOperations.import.summary,
  positional: ["file"],
  input: {
    type: "object",
    required: ["file"],
    properties: { file: { type: "string", description: "The export; - is stdin" } },
  },
  examples: ["import backup.jsonl --path restored --backend sqlite"],
  async run(invocation, { file }) {
    const { terminal } = invocation;
    if (!file) throw new MemorySyncError("usage", "Name the export to import, or - for standard input.");
    if (file !== "-") return invocation.perform("import", { file: resolvePath(terminal.cwd, file) });
    const stream = terminal.stdin?.();
    if (!stream) throw new MemorySyncError("usage", "There is no standard input here. Name a file.");
    // An open pipe would keep the process alive after an interruption.
    return invocation.perform("import", { stream }).finally(() => stream instanceof Readable && stream.destroy());
  },
});
