import { changeOperations } from "../../../operations/changes.js";
import type { InputOf } from "../../../operations/table.js";
import { watch } from "../../library/watch.js";
import type { Command } from "../command.js";
import { changeRow } from "../render/keys.js";
import { Layout } from "../render/layout.js";

const { after, prefix, kind } = changeOperations.changes.input.properties;

export const command: Command<Pick<InputOf<"changes">, "after" | "prefix" | "kind">> = {
  summary: "Print each change as it is committed, until interrupted. With --json, as JSON Lines.",
  input: {
    type: "object",
    properties: {
      after: { ...after, description: "A revision to go on from (default: now)" },
      prefix: { ...prefix },
      kind: { ...kind },
    },
  },
  async run(invocation, input) {
    const { signal, agent, terminal } = invocation;
    const now = await invocation.call("changes", { from_now: true });
    invocation.noteMissingStore();
    if (terminal.stderr.isTTY) invocation.notice(`Watching from revision ${input.after ?? now.cursor}. Ctrl-C stops.`);
    let count = 0;
    const layout = new Layout(terminal);
    for await (const change of watch(await invocation.connect(), agent, { after: now.cursor, ...input, signal })) {
      if (invocation.flags.json) invocation.printJson(change);
      else invocation.printRendered(layout.table([changeRow(change)], { fit: true }));
      // A long backlog never waits for anything, and a signal is only noticed during a wait.
      if (++count % 1000 === 0) await new Promise(setImmediate);
    }
  },
};
