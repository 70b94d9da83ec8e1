import { parseWithComments } from "../../../json/with-comments.js";
import { type Host, type Observer, SERVER } from "./host.js";
import { troubleOf } from "./trouble.js";

interface Event {
  type: string;
  part: {
    id: string;
    text: string;
    tool: string;
    state: { input: unknown };
    reason?: string;
    cost: number;
    tokens: { input: number; output: number; reasoning: number; cache: { write: number } };
  };
  error: { name: string; data?: { message?: string; statusCode?: number; isRetryable?: boolean } };
}

/** opencode has no flag for a permission, so `args` take this one, which becomes a setting of the run. */
const ALLOW = "--allow";
/** What opencode does unasked, with no sandbox, unless it is told otherwise. */
const GUARDED = ["edit", "bash", "webfetch"];

export const opencode: Host = {
  title: "opencode",
  package: "opencode-ai",
  signIn: "opencode auth login",
  reportsCost: true,
  attachesMentions: false,
  allow: ({ edit, commands = [] }) =>
    [...(edit ? ["edit"] : []), ...commands.map((command) => `bash:${command} *`)].flatMap((rule) => [ALLOW, rule]),
  start({ args: given, env, folder, server }, observer) {
    const { args, rules } = takeRules(given);
    const users = (parseWithComments(env.OPENCODE_CONFIG_CONTENT ?? "", "OPENCODE_CONFIG_CONTENT") ?? {}) as Record<
      string,
      object
    >;
    const config = {
      ...users,
      mcp: { ...users.mcp, [SERVER]: { type: "local", command: server, enabled: true, timeout: 60_000 } },
      permission: { ...users.permission, ...permissionsOf(rules, args), [`${SERVER}_*`]: "allow" },
      experimental: { ...users.experimental, continue_loop_on_deny: true },
    };
    // Only its log shows that it is trying again. With no title, it would ask the model for one.
    const output = ["--format", "json", "--print-logs", "--log-level", "ERROR", "--title", "memory-sync"];
    return {
      args: ["run", "--dir", folder, ...output, ...args],
      env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(config) },
      onEvent: (event: Event) => read(event, observer),
      onStderr: (line) => readLog(line, observer),
    };
  },
};

function takeRules(given: readonly string[]) {
  const words = given.flatMap((word) => (word.startsWith(`${ALLOW}=`) ? [ALLOW, word.slice(ALLOW.length + 1)] : word));
  return {
    rules: words.filter((_, at) => words[at - 1] === ALLOW),
    args: words.filter((word, at) => word !== ALLOW && words[at - 1] !== ALLOW),
  };
}

/** Unattended, whatever it would ask about is refused. `--auto` would grant it, even what the user has denied. */
function permissionsOf(rules: string[], args: string[]) {
  const permissions: Record<string, string | Record<string, string>> = {};
  if (!args.includes("--auto")) for (const tool of GUARDED) permissions[tool] = "ask";
  for (const rule of rules) {
    const [tool, pattern] = rule.split(/:(.*)/s) as [string, string?];
    const others = permissions[tool];
    const patterns = typeof others === "string" ? { "*": others } : others;
    // Patterns are merged with the user's, whose denials then still hold. Not every tool takes them.
    if (pattern === undefined && tool !== "edit" && tool !== "bash") permissions[tool] = "allow";
    else permissions[tool] = { ...patterns, [pattern ?? "*"]: "allow" };
  }
  return permissions;
}

function read({ type, part, error }: Event, observer: Observer): void {
  if (type === "error") {
    const { message = error.name, statusCode, isRetryable } = error.data ?? {};
    // That says only to look in the log, which has given the cause.
    if (error.name === "UnknownError" && message.includes("server logs")) return;
    const otherwise = error.name === "ProviderAuthError" ? "refused" : isRetryable ? "unavailable" : "other";
    observer.failed(troubleOf(statusCode, message, otherwise));
    return;
  }
  observer.answered();
  if (type === "text") observer.said(part.text);
  if (type === "tool_use") observer.called(part.tool, part.state.input);
  if (type !== "step_finish") return;
  const { input, output, reasoning, cache } = part.tokens;
  observer.used(part.id, { tokens: input + output + reasoning + cache.write, cost_usd: part.cost });
  if (part.reason === "stop") observer.finished();
}

function readLog(line: string, observer: Observer): void {
  const [, tool, pattern] = /permission requested: (\S+) \((.*)\); auto-rejecting/.exec(line) ?? [];
  if (tool) observer.denied(`${tool} (${pattern})`, [ALLOW, /bash|external/.test(tool) ? `${tool}:${pattern}` : tool]);
  const message = /error="(?:\w+: )?((?:[^"\\]|\\.)*)"/.exec(line)?.[1] ?? "";
  if (/message="stream error".*small=false/.test(line)) observer.retrying({ kind: "unavailable", message });
  // It knows no model of a provider that it is not signed in to.
  if (/ProviderModelNotFoundError|ProviderNoProvidersError/.test(line)) observer.failed({ kind: "refused", message });
}
