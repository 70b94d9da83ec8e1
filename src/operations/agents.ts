import { LANDING } from "../config/fleet-settings.js";
import { refuseField } from "../fleet/refusal.js";
import type { Call } from "../memory/calls/call.js";
import { transact } from "../memory/calls/transact.js";
import { checkAgentName } from "../memory/keys/names.js";
import * as out from "../schemas/output.js";
import type { Summary } from "../storage/backend.js";
import { formatTime } from "../time/iso.js";
import { name, noInput, operation } from "./operation.js";

export const AgentActivity = out.object(
  {
    write_count: out.integer,
    read_count: out.integer,
    key_count: out.noted(out.integer, "Live keys that it wrote last"),
    last_active: out.nullable(out.time),
    first_seen: out.nullable(out.time),
  },
  "AgentActivity",
);
export type AgentActivity = out.Type<typeof AgentActivity>;

const Agents = out.object(
  { agents: out.array(out.extend(AgentActivity, { id: out.string, roles: out.strings }, "Agent")) },
  "Agents",
);

export function activityOf(tally: Summary["agents"][number] | undefined): AgentActivity {
  if (!tally) return { write_count: 0, read_count: 0, key_count: 0, last_active: null, first_seen: null };
  const times = { last_active: formatTime(tally.lastActive), first_seen: formatTime(tally.firstSeen) };
  return { write_count: tally.writes, read_count: tally.reads, key_count: tally.keys, ...times };
}

/** With this process's own reads counted. */
export async function currentSummary({ engine }: Call): Promise<Summary> {
  await engine.readCounts.flush();
  return engine.store.read((backend) => backend.summary());
}

async function listAgents(call: Call) {
  const summary = await currentSummary(call);
  const tallies = new Map(summary.agents.map((tally) => [tally.agent, tally]));
  const agents = [...(await call.engine.roster.agents(summary))].sort(([a], [b]) => (a < b ? -1 : 1));
  return { agents: agents.map(([id, roles]) => ({ id, roles: [...roles], ...activityOf(tallies.get(id)) })) };
}

export const agentOperations = {
  "agent.register": operation({
    summary: "Make an agent known, and set the roles whose work it may claim.",
    access: "admin",
    positional: ["id"],
    input: {
      type: "object",
      required: ["id"],
      properties: {
        id: name("The agent's name"),
        roles: { type: "array", items: name("A role"), description: "Replaces its registered roles" },
      },
    },
    output: Agents,
    async run(call, { id, roles }) {
      for (const agent of [id, ...(roles ?? [])]) checkAgentName(agent);
      if (id === LANDING || roles?.includes(LANDING)) {
        throw refuseField(
          id === LANDING ? "id" : "roles",
          `cannot be ${LANDING}: that is the fleet's own agent, which merges finished work. Choose another name.`,
        );
      }
      await transact(call, (tx) => call.engine.roster.register(tx, id, roles), call.caller.agent ?? "");
      return listAgents(call);
    },
  }),

  "agent.list": operation({
    summary: "List the known agents, with their roles and counts.",
    access: "read",
    input: noInput,
    output: Agents,
    run: listAgents,
  }),
};
