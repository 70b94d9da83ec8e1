import { execFile } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Host, type Observer, SECOND_SERVER, SERVER, type Start } from "./host.js";
import { type Trouble, troubleOf } from "./trouble.js";

interface Tokens {
  input_tokens: number;
  cached_input_tokens: number;
  output_tokens: number;
}

interface Event {
  type: string;
  thread_id: string;
  message: string;
  error: { message: string };
  usage: Tokens;
  item?: { type: string; text: string; status?: string; aggregated_output?: string } & Record<string, unknown>;
}

interface Entry {
  payload?: { info?: { total_token_usage?: Tokens } };
}

/** With these the tools are there from the first turn, run unasked, and are not hidden behind a search. */
export const CODEX_SERVER_SETTINGS = {
  required: true,
  startup_timeout_sec: 60,
  default_tools_approval_mode: "approve",
  omit_tools_from: ["deferred"],
};

const usageOf = (tokens: Tokens) => ({
  tokens: tokens.input_tokens - tokens.cached_input_tokens + tokens.output_tokens,
});

export const codex: Host = {
  title: "Codex",
  package: "@openai/codex",
  signIn: "codex login",
  reportsCost: false,
  attachesMentions: false,
  // Its sandbox lets any command run, and tests write files too.
  allow: () => ["--sandbox", "workspace-write"],
  async start(start, observer) {
    const { args, env } = start;
    const allowing = args.includes("workspace-write") ? ["--add-dir", "FOLDER"] : codex.allow({});
    const denied = () => observer.denied("a step outside its sandbox", allowing);
    let transcripts = (): string[] => [];
    return {
      args: ["exec", "--json", "--skip-git-repo-check", ...(await serverFlags(start)), ...args, "-"],
      onEvent(event: Event) {
        if (event.type === "thread.started") transcripts = transcriptsOf(event.thread_id, env);
        if (event.item?.status === "failed" && /Read-only file system/.test(event.item.aggregated_output ?? ""))
          denied();
        read(event, observer);
      },
      onStderr(line) {
        if (/tools::router: .*(approval request failed|rejected)/i.test(line)) denied();
        if (/^Error: Not logged in/.test(line)) observer.failed({ kind: "refused", message: line });
      },
      transcript: {
        files: () => transcripts(),
        onEntry({ payload }: Entry) {
          if (payload?.info?.total_token_usage) observer.usedInAll(usageOf(payload.info.total_token_usage));
        },
      },
    };
  },
};

async function serverFlags({ program, env, folder, server: [command, ...args] }: Start): Promise<string[]> {
  // An override is merged into the user's entry of the same name, whatever that holds.
  const isTaken = await promisify(execFile)(program, ["mcp", "get", SERVER], {
    env,
    cwd: folder,
    timeout: 30_000,
  }).then(
    () => true,
    () => false,
  );
  const entry = { command, args, ...CODEX_SERVER_SETTINGS };
  const name = isTaken ? SECOND_SERVER : SERVER;
  const settings = Object.entries(entry).map(([key, value]) => `${name}.${key}=${JSON.stringify(value)}`);
  if (isTaken) settings.push(`${SERVER}.enabled=false`);
  return settings.flatMap((setting) => ["--config", `mcp_servers.${setting}`]);
}

/** A thread's file is in the folder of the local day on which it began, which may have ended just now. */
function transcriptsOf(thread: string, env: NodeJS.ProcessEnv): () => string[] {
  const days = [new Date(), new Date(Date.now() - 60_000)].map((day) => day.toLocaleDateString("sv").split("-"));
  const folders = new Set(days.map((day) => join(env.CODEX_HOME ?? join(homedir(), ".codex"), "sessions", ...day)));
  return () =>
    [...folders]
      .filter(existsSync)
      .flatMap((folder) =>
        readdirSync(folder).flatMap((name) => (name.endsWith(`${thread}.jsonl`) ? join(folder, name) : [])),
      );
}

function read({ type, item, message, error, usage }: Event, observer: Observer): void {
  if (item && item.type !== "error") observer.answered();
  if (item && type === "item.started")
    observer.called(`${item.tool ?? item.type}`, item.arguments ?? item.command ?? item.changes);
  if (item?.type === "agent_message") observer.said(item.text);
  if (type === "error" && message.startsWith("Reconnecting")) observer.retrying(troubleIn(message, "unavailable"));
  if (type === "turn.completed") observer.usedInAll(usageOf(usage));
  if (type === "turn.failed") observer.failed(troubleIn(error.message, "other"));
  if (type === "turn.completed" || type === "turn.failed") observer.finished();
}

function troubleIn(message: string, otherwise: Trouble["kind"]): Trouble {
  if (/usage limit|rate limit|high demand|at capacity|disconnected|connection failed|timed out/i.test(message)) {
    return { kind: "unavailable", message };
  }
  if (/sign in again|quota exceeded/i.test(message)) return { kind: "refused", message };
  return troubleOf(Number(/status:? (\d{3})\b/.exec(message)?.[1]), message, otherwise);
}
