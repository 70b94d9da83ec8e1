import { messageOf } from "../../errors.js";
import { isObject } from "../../json/value.js";
import { type ToolSchema, toolDefinitions } from "../tools/definitions.js";
import { opensContainer } from "../tools/normalise.js";
import { forgetGateway } from "./dispatch/runs.js";
import { Fleet } from "./fleet.js";
import { type Host, isSubagentSession, PLUGIN_ID } from "./host.js";
import { registerCommand } from "./operator-command.js";
import { configOf } from "./settings.js";

/** `review_by` takes one name or a list, but is shown as a list, and the host refuses what does not fit that. */
function withLists(sent: unknown, { properties }: ToolSchema): unknown {
  const name = isObject(sent) && properties.review_by ? sent.review_by : undefined;
  return typeof name === "string" && !opensContainer.test(name) ? { ...(sent as object), review_by: [name] } : sent;
}

function registerTools(host: Host): void {
  for (const { name, description, inputSchema } of toolDefinitions) {
    host.registerTool(
      (turn) => ({
        name,
        label: name,
        description,
        parameters: inputSchema,
        // Otherwise the host's tool search hides the schema from the model.
        catalogMode: "direct-only",
        prepareArguments: (sent) => withLists(sent, inputSchema),
        async execute(_callId, input, signal) {
          const { text, error } = await Fleet.of(host).callTool(host, turn, name, input, signal);
          // The model gets `details` too, so nothing is repeated there.
          const content = [{ type: "text" as const, text }];
          return error
            ? { content, details: { status: "error", code: error }, isError: true }
            : { content, details: {} };
        },
      }),
      { name },
    );
  }
}

function registerBriefing(host: Host): void {
  // The first hook covers every turn, heartbeats included, but takes the user's consent.
  const mayReadTurns = host.config.plugins?.entries?.[PLUGIN_ID]?.hooks?.allowConversationAccess === true;
  host.on(mayReadTurns ? "before_prompt_build" : "heartbeat_prompt_contribution", async (_event, turn) => {
    // A dispatched run has its own briefing, and a helper that an agent spawned has its own job.
    if (!turn.agentId || isSubagentSession(turn.sessionKey)) return undefined;
    try {
      const text = await Fleet.of(host).briefing(host, turn.agentId);
      return text === undefined ? undefined : { prependContext: text };
    } catch (error) {
      host.logger.warn(`memory-sync: no briefing for ${turn.agentId}: ${messageOf(error)}`);
      return undefined;
    }
  });
}

function registerDispatch(host: Host): void {
  let started: Fleet | undefined;
  host.registerService({
    id: `${PLUGIN_ID}-dispatch`,
    start() {
      started = Fleet.of(host);
      return started.start(host);
    },
    stop: async () => started?.stop(),
  });
  host.on("gateway_stop", ({ reason }) => {
    // Runs outlive a reload of the plugin, but no restart, even one that keeps the process.
    if (reason !== "plugin replacement") forgetGateway();
  });
}

export default {
  id: PLUGIN_ID,
  register(host: Host): void {
    registerCommand(host);
    if (host.registrationMode === "cli-metadata") return;
    registerTools(host);
    if (configOf(host).briefing !== false) registerBriefing(host);
    if (host.registrationMode === "full") registerDispatch(host);
  },
};
