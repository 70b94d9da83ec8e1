import type { FoundStore } from "../config/find-store.js";
import { withoutSecrets } from "../storage/location.js";
import { shellWord, shellWords } from "../text/shell-words.js";

/** How an agent's command lines start and end, so that they reach the same store from any folder. */
export interface CommandSetting {
  agent: string;
  /** From `storeFlags`. */
  store: readonly string[];
  program?: string | undefined;
}

export interface HeldTask {
  task_id: string;
  attempt: number;
  /** What is held is the review. */
  review: boolean;
}

export interface NextCommand {
  purpose: string;
  command: string;
}

/** Printed in place of a URL that may hold a secret. With the variable unset the command fails, and finds no other store. */
export const URL_VARIABLE = "$MEMORY_SYNC_URL";

/** The flags that name a store, and never a secret. */
export function storeFlags({ settings: { path, url, backend }, configFile, reason }: FoundStore): string[] {
  const config = configFile ? ["--config", configFile] : [];
  if (url !== undefined) {
    if (configFile && reason.endsWith(configFile)) return config;
    const isPublic = withoutSecrets(url) === URL.parse(url)?.href && !/^https?:.*@/i.test(url);
    return [...config, "--url", isPublic ? url : URL_VARIABLE];
  }
  return [...config, ...(path === undefined ? [] : ["--path", path]), ...(backend ? ["--backend", backend] : [])];
}

/** A flag and its value, joined if the value could be taken for a flag. */
export const flagWords = (flag: string, value: string): string[] =>
  value.startsWith("-") ? [`${flag}=${value}`] : [flag, value];

export function commandLine(words: readonly string[], { agent, store, program }: Partial<CommandSetting>): string {
  const place = (store ?? []).map((word) => (word === URL_VARIABLE ? `"${word}"` : shellWord(word)));
  const who = agent === undefined ? [] : flagWords("--agent", agent);
  return [program ?? "memory-sync", shellWords([...words, ...who]), ...place].join(" ");
}

/** What the holder of a task can do next. Each runs as printed; the words in capitals are for the holder to replace. */
export function nextCommands({ task_id, attempt, review }: HeldTask, setting: Partial<CommandSetting>): NextCommand[] {
  const task = task_id.startsWith("-") ? flagWords("--task-id", task_id) : [task_id];
  const next = (purpose: string, verb: string, ...rest: string[]) => ({
    purpose,
    command: commandLine(["task", verb, ...task, ...rest, "--attempt", String(attempt)], setting),
  });
  const release = next("hand back", "release");
  if (review) {
    const finding = '{"severity":"high","description":"PROBLEM"}';
    return [
      next("pass", "audit", "pass", "--overall-score", "100", "--findings", "[]"),
      next("fail", "audit", "fail", "--overall-score", "0", "--findings", finding),
      release,
    ];
  }
  return [
    next("progress", "update", "in_progress", "--message", "PROGRESS"),
    next("finish", "update", "completed", "--message", "RESULT"),
    next("blocked", "update", "blocked", "--blockers", "REASON"),
    { purpose: "note", command: commandLine(["task", "note", ...task, "--message", "NOTE"], setting) },
    release,
  ];
}
