import { json } from "node:stream/consumers";
import { messageOf } from "../../../errors.js";
import { contextFor, isUsersSession } from "../../connect/hook-context.js";
import { defineCommand } from "../command.js";
import { hookInput, withUrl } from "./hook-options.js";

export const command = defineCommand({
  summary: "For a connected host: answer the hook on stdin with the briefing, or word of new mail.",
  input: hookInput,
  async run(invocation, { project, url_from_env }) {
    let session = invocation;
    try {
      const { hook_event_name: event } = (await json(process.stdin)) as { hook_event_name: string };
      if (!isUsersSession(project, invocation.terminal)) return 0;
      session = withUrl(invocation, url_from_env);
      const context = await contextFor(event, await session.connect(), invocation.agent ?? "");
      if (context) invocation.printJson({ hookSpecificOutput: { hookEventName: event, additionalContext: context } });
      return 0;
    } catch (error) {
      invocation.notice(messageOf(error));
      // With any other code, a host may throw away the user's prompt.
      return 1;
    } finally {
      if (session !== invocation) await session.close();
    }
  },
});
