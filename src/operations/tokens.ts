import { MemorySyncError } from "../errors.js";
import { Token } from "../memory/agents/token.js";
import { accessLevels } from "../memory/calls/call.js";
import { checkAgentName } from "../memory/keys/names.js";
import * as out from "../schemas/output.js";
import { name, noInput, operation } from "./operation.js";

const tokens = () => import("../memory/agents/tokens.js");

const FIRST_TOKEN = "This is the store's first token. From now on, every request to its server but /health needs one.";

export const tokenOperations = {
  "token.create": operation({
    summary: "Make a token that lets one agent use the server. It is shown once.",
    access: "admin",
    local: true,
    positional: ["agent_id"],
    input: {
      type: "object",
      properties: {
        agent_id: name("The agent that it stands for (default: the caller)"),
        access: { type: "string", enum: accessLevels, description: "What it may do (default agent)" },
      },
    },
    output: out.extend(Token, { token: out.string, warnings: out.strings }),
    async run(call, { agent_id = call.caller.agent, access = "agent" }) {
      if (agent_id === undefined) throw new MemorySyncError("usage", "Say whose token it is: token create AGENT");
      checkAgentName(agent_id);
      const { first, ...created } = await (await tokens()).createToken(call, agent_id, access);
      return { ...created, warnings: first ? [FIRST_TOKEN] : [] };
    },
  }),

  "token.list": operation({
    summary: "List the tokens, without their secrets.",
    access: "admin",
    local: true,
    input: noInput,
    output: out.object({ tokens: out.array(Token), required: out.boolean }),
    async run({ engine: { store } }) {
      const { readEdition, readTokens } = await tokens();
      const live = [...(await readTokens(store)).values()].sort((a, b) => (a.created_at < b.created_at ? -1 : 1));
      return { tokens: live, required: (await readEdition(store)) !== undefined };
    },
  }),

  "token.revoke": operation({
    summary: "End a token at once, along with its waits and streams.",
    access: "admin",
    local: true,
    positional: ["id"],
    input: { type: "object", required: ["id"], properties: { id: name("Its id, or the token itself") } },
    output: out.object({ revoked: Token }),
    run: async (call, { id }) => ({ revoked: await (await tokens()).revokeToken(call, id) }),
  }),
};
