import { resolvePath } from "../../../config/config-file.js";
import { looksLikeUrl } from "../../../memory/transfer/migrate.js";
import type { InputOf } from "../../../operations/table.js";
import { transferOperations } from "../../../operations/transfer.js";
import type { Command } from "../command.js";
import { commandFor } from "./from-operation.js";

export const command: Command<InputOf<"migrate">> = {
  ...commandFor("migrate", transferOperations.migrate),
  examples: ["migrate --to ./shared_memory_sqlite", "migrate --to postgres://fleet@db.example.com/fleet"],
  run(invocation, input) {
    // A host that embeds the command may be in another folder than its user.
    const isFolder = input.to && !looksLikeUrl(input.to);
    return invocation.perform(
      "migrate",
      isFolder ? { ...input, to: resolvePath(invocation.terminal.cwd, input.to) } : input,
    );
  },
};
