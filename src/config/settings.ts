import type { Static } from "typebox";
import { hasCode, invalid } from "../errors.js";
import { limits } from "../limits.js";
import { checkInput } from "../schemas/check-input.js";
import { type FleetSettings, fleetIssues, fleetProperties, workerNames } from "./fleet-settings.js";
import { type NotifyTarget, notifyIssues, notifyProperty } from "./notify-settings.js";
import { searchIssues, searchSettingsSchema } from "./search-settings.js";

const name = { type: "string", minLength: 1 } as const;
const names = { type: "array", items: name } as const;
const count = { type: "integer", minimum: 0 } as const;
const dailyBudget = {
  type: "object",
  properties: { tokensPerDay: count, usdPerDay: { type: "number", minimum: 0 } },
  additionalProperties: false,
} as const;

export type Budget = Static<typeof dailyBudget>;

/** What `sharedMemory` takes in a config file; `openMemory` and the OpenClaw plugin take the same. */
export const settingsSchema = {
  type: "object",
  properties: {
    backend: { type: "string", enum: ["file", "sqlite", "postgres"], description: "How the store is kept" },
    path: { ...name, description: "The store's folder" },
    url: { ...name, description: "A memory-sync server or a PostgreSQL database" },
    syncInterval: { type: "number", minimum: 0, maximum: 86_400, description: "Seconds between saves of read counts" },
    durability: { type: "string", enum: ["disk", "process"], description: "process skips the fsync" },
    history: { type: "integer", minimum: 1, description: "How many changes the log keeps" },
    agents: {
      anyOf: [names, { type: "object", additionalProperties: names }],
      description: "Agents' names, or each name with its roles",
    },
    notify: notifyProperty,
    reviewBy: {
      type: "object",
      additionalProperties: { anyOf: [name, { ...names, minItems: 1, maxItems: limits.reviewStages }] },
      description: "The default reviewer of each assignee, or its stages in order",
    },
    budget: {
      ...dailyBudget,
      properties: { ...dailyBudget.properties, agents: { type: "object", additionalProperties: dailyBudget } },
      description: "What the fleet, and each agent or role under agents, may spend in a UTC day",
    },
    limits: {
      type: "object",
      properties: { openTasks: count, subtaskDepth: count, unacknowledgedMail: count },
      additionalProperties: false,
      description: "What one agent may have outstanding",
    },
    search: searchSettingsSchema,
    ...fleetProperties,
  },
} as const;

export type Settings = Omit<
  Static<typeof settingsSchema>,
  "agents" | "reviewBy" | "budget" | "notify" | keyof FleetSettings
> &
  FleetSettings & {
    agents?: readonly string[] | Readonly<Record<string, readonly string[]>> | undefined;
    reviewBy?: Readonly<Record<string, string | readonly string[]>> | undefined;
    notify?: readonly NotifyTarget[] | undefined;
    budget?: (Budget & { agents?: Readonly<Record<string, Budget>> }) | undefined;
  };

/** `subject` says where the settings came from. */
export async function checkSettings(settings: unknown, subject: string): Promise<Settings> {
  try {
    await checkInput("settings", settingsSchema, settings);
  } catch (error) {
    throw hasCode(error, "invalid") ? invalid(`${subject} is not valid`, error.issues) : error;
  }
  const issues = [
    ...fleetIssues(settings as Settings),
    ...notifyIssues((settings as Settings).notify),
    ...searchIssues((settings as Settings).search),
  ];
  if (issues.length > 0) throw invalid(`${subject} is not valid`, issues);
  return settings as Settings;
}

/** Each configured agent with its roles, the workers included. */
export function rolesByAgent({ agents = [], workers = {} }: Settings): Map<string, readonly string[]> {
  const roles = new Map<string, readonly string[]>(
    Array.isArray(agents) ? agents.map((agent) => [agent, []]) : Object.entries(agents),
  );
  for (const [role, worker] of Object.entries(workers)) {
    for (const agent of workerNames(role, worker)) roles.set(agent, [...new Set([role, ...(roles.get(agent) ?? [])])]);
  }
  return roles;
}
