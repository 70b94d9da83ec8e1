import type { Static } from "typebox";
import { hasCode, invalid } from "../errors.js";
import { checkInput } from "../schemas/check-input.js";
import { type FleetSettings, fleetIssues, fleetProperties, workerNames } from "./fleet-settings.js";
import { type NotifyTarget, notifyIssues, notifyProperty } from "./notify-settings.js";

const name = { type: "string", minLength: 1 } as const;
const names = { type: "array", items: name } as const;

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
    reviewBy: { type: "object", additionalProperties: name, description: "The default reviewer of each assignee" },
    notify: notifyProperty,
    ...fleetProperties,
  },
} as const;

export type Settings = Omit<Static<typeof settingsSchema>, "agents" | "reviewBy" | "notify" | keyof FleetSettings> &
  FleetSettings & {
    agents?: readonly string[] | Readonly<Record<string, readonly string[]>> | undefined;
    notify?: readonly NotifyTarget[] | undefined;
    reviewBy?: Readonly<Record<string, string>> | undefined;
  };

/** `subject` says where the settings came from. */
export async function checkSettings(settings: unknown, subject: string): Promise<Settings> {
  try {
    await checkInput("settings", settingsSchema, settings);
  } catch (error) {
    throw hasCode(error, "invalid") ? invalid(`${subject} is not valid`, error.issues) : error;
  }
  const issues = [...fleetIssues(settings as Settings), ...notifyIssues((settings as Settings).notify)];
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
