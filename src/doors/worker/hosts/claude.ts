import { type Host, type Observer, SERVER } from "./host.js";
import { type Trouble, troubleOf } from "./trouble.js";

interface Tokens {
  input_tokens?: number;
  cache_creation_input_tokens?: number;
  output_tokens?: number;
}

interface Event {
  type: string;
  subtype?: string;
  error?: string;
  error_status?: number | null;
  api_error_status?: number | null;
  retry_delay_ms?: number;
  api_message_id: string;
  event: { type: string; usage?: Tokens };
  message: { id: string; usage: Tokens; content: { type: string; text: string; name: string; input: unknown }[] };
  is_error?: boolean;
  result?: string;
  errors?: string[];
  total_cost_usd: number;
  modelUsage: Record<string, { inputTokens: number; cacheCreationInputTokens: number; outputTokens: number }>;
  permission_denials: { tool_name: string; tool_input: { command?: string } }[];
}

const kinds: Record<string, Trouble["kind"]> = {
  authentication_failed: "refused",
  billing_error: "refused",
  rate_limit: "unavailable",
  overloaded: "unavailable",
  server_error: "unavailable",
};

export const claude: Host = {
  title: "Claude Code",
  package: "@anthropic-ai/claude-code",
  signIn: "claude auth login",
  reportsCost: true,
  attachesMentions: true,
  readsGitUnasked: true,
  stopSignal: "SIGINT",
  allow: ({ edit, commands = [] }) => [
    ...(edit ? ["--permission-mode", "acceptEdits"] : []),
    ...commands.flatMap((command) => ["--allowedTools", `Bash(${command} *)`]),
  ],
  start({ args, server: [command, ...serverArgs], usdLeft }, observer) {
    const servers = JSON.stringify({ mcpServers: { [SERVER]: { command, args: serverArgs } } });
    // Its cost is printed only at the end, so it has to stop itself.
    const budget = usdLeft === undefined ? [] : ["--max-budget-usd", `${usdLeft}`];
    const output = ["--output-format", "stream-json", "--include-partial-messages", "--verbose"];
    return {
      args: ["--print", "--mcp-config", servers, "--allowedTools", `mcp__${SERVER}`, ...budget, ...output, ...args],
      onEvent: reader(observer, usdLeft),
    };
  },
};

function reader(observer: Observer, usdLeft = Infinity) {
  let kind: Trouble["kind"] = "other";
  return (event: Event) => {
    if (event.subtype === "api_retry") {
      const message = event.error_status ? `HTTP ${event.error_status} (${event.error})` : "no answer";
      const seconds = (event.retry_delay_ms ?? 0) / 1000;
      observer.retrying({ ...troubleOf(event.error_status, message, "unavailable"), seconds });
    } else if (event.type === "stream_event") {
      kind = "other";
      observer.answered();
      const tokens = event.event.usage?.output_tokens;
      if (tokens) observer.used(`${event.api_message_id} output`, { tokens });
    } else if (event.type === "assistant" && event.error) kind = kinds[event.error] ?? "other";
    else if (event.type === "assistant") readReply(event.message, observer);
    else if (event.type === "result") {
      const isSpent = event.subtype === "error_max_budget_usd" && event.total_cost_usd >= usdLeft;
      readResult(event, isSpent ? "budget" : kind, observer);
    }
  };
}

function readReply({ id, usage, content }: Event["message"], observer: Observer): void {
  observer.answered();
  observer.used(`${id} input`, { tokens: (usage.input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0) });
  observer.used(`${id} output`, { tokens: usage.output_tokens ?? 0 });
  for (const { type, text, name, input } of content) {
    if (type === "text") observer.said(text);
    if (type === "tool_use") observer.called(name, input);
  }
}

function readResult(event: Event, kind: Trouble["kind"], observer: Observer): void {
  observer.finished();
  const tokens = Object.values(event.modelUsage).reduce(
    (sum, model) => sum + model.inputTokens + model.cacheCreationInputTokens + model.outputTokens,
    0,
  );
  observer.usedInAll({ tokens, cost_usd: event.total_cost_usd });
  for (const { tool_name: tool, tool_input: input } of event.permission_denials) {
    const rule = input.command ? `${tool}(${input.command})` : tool;
    observer.denied(rule, /Write|Edit/.test(tool) ? claude.allow({ edit: true }) : ["--allowedTools", rule]);
  }
  // That subtype is also what an interruption gives, which must not hide why the run was interrupted.
  if (event.is_error && event.subtype !== "error_during_execution") {
    observer.failed(troubleOf(event.api_error_status, event.result ?? event.errors?.join(" ") ?? "", kind));
  }
}
