import { Writable } from "node:stream";
import { resolvePath } from "../../../config/config-file.js";
import { transferOperations } from "../../../operations/transfer.js";
import { defineCommand } from "../command.js";

export const command = defineCommand({
  summary: transferOperations.export.summary,
  positional: ["file"],
  input: {
    type: "object",
    properties: { file: { type: "string", description: "Where to write it (default: stdout)" } },
  },
  examples: ["export backup.jsonl", "export | gzip > backup.jsonl.gz"],
  async run(invocation, { file = "-" }) {
    const { cwd, stdout } = invocation.terminal;
    if (file !== "-") return invocation.perform("export", { file: resolvePath(cwd, file) });
    const stream = new Writable({
      decodeStrings: false,
      write(text: string, _encoding, done) {
        try {
          // Only a terminal needs its control characters escaped, and JSON reads the same either way.
          if (stdout.isTTY) invocation.print(text.slice(0, -1));
          else stdout.write(text);
          done();
        } catch (error) {
          done(error as Error);
        }
      },
    });
    await invocation.call("export", { stream });
    return 0;
  },
});
