import { lendHome } from "./gemini-home.js";
import type { Host, Observer } from "./host.js";
import { type Trouble, troubleOf } from "./trouble.js";

interface Event {
  type: string;
  role?: string;
  content: string;
  tool_id: string;
  tool_name: string;
  parameters: { command?: string };
  error?: { type: string; message: string };
  stats?: { total_tokens: number; cached: number };
}

interface Entry {
  id: string;
  tokens?: { total: number; cached: number } | null;
}

const EDITS = ["write_file", "replace"];
const SHELL = "run_shell_command";
/** Unattended, these are not even offered unless they are allowed. */
const GUARDED = [...EDITS, SHELL, "web_fetch", "activate_skill"];

const allowing = (tools: string[]) => tools.flatMap((tool) => ["--allowed-tools", tool]);

export const gemini: Host = {
  title: "Gemini CLI",
  package: "@google/gemini-cli",
  signIn: "gemini",
  reportsCost: false,
  attachesMentions: true,
  allow: ({ edit, commands = [] }) =>
    allowing([...(edit ? EDITS : []), ...commands.map((each) => `${SHELL}(${each})`)]),
  start(start, observer) {
    const home = lendHome(start);
    // Its result has an error's words, and only stderr has the status. Either may be read first.
    let [failure, status]: [string?, number?] = [];
    const fail = () => failure !== undefined && observer.failed(troubleIn(failure, status, "other"));
    const calls = new Map<string, Event>();
    return {
      args: ["--output-format", "stream-json", ...start.args],
      env: { GEMINI_CLI_HOME: home.folder, GEMINI_CLI_TRUST_WORKSPACE: "true" },
      onEvent(event: Event) {
        if (event.type === "tool_use") calls.set(event.tool_id, event);
        if (event.type === "tool_result") noteDenial(calls.get(event.tool_id), event, observer);
        if (event.type === "tool_result") calls.delete(event.tool_id);
        read(event, observer);
        if (event.type !== "result" || event.error?.type === "FatalCancellationError") return;
        failure = event.error?.message;
        fail();
      },
      onStderr(line) {
        const named = Number(/(?:"code": ?|with status )(\d{3})\b/.exec(line)?.[1]);
        const message = line.replace(/ Retrying.*/, "");
        if (/^Attempt \d+ failed/.test(line)) observer.retrying(troubleIn(message, named, "unavailable"));
        if (line.startsWith("Error when talking to Gemini API")) {
          status = named;
          fail();
        }
        if (/^(Please set an Auth method|When using .* you must specify|Error authenticating)/.test(line)) {
          observer.failed({ kind: "refused", message });
        }
      },
      transcript: {
        files: home.transcripts,
        onEntry({ id, tokens }: Entry) {
          if (tokens) observer.used(id, { tokens: tokens.total - tokens.cached });
        },
      },
    };
  },
};

function read(event: Event, observer: Observer): void {
  const { type, role, stats } = event;
  if (type === "tool_use" || role === "assistant") observer.answered();
  if (type === "tool_use") observer.called(event.tool_name, event.parameters);
  if (role === "assistant") observer.saidPart(event.content);
  if (type !== "result") return;
  observer.finished();
  if (stats) observer.usedInAll({ tokens: stats.total_tokens - stats.cached });
}

function noteDenial(call: Event | undefined, { error }: Event, observer: Observer): void {
  if (!call || !error) return;
  const { tool_name: tool, parameters } = call;
  if (error.type !== "policy_violation" && !(error.type === "tool_not_registered" && GUARDED.includes(tool))) return;
  const rule = tool === SHELL ? `${SHELL}(${parameters.command})` : tool;
  observer.denied(rule, allowing(EDITS.includes(tool) ? EDITS : [rule]));
}

function troubleIn(message: string, status: number | undefined, otherwise: Trouble["kind"]): Trouble {
  // Google answers a wrong key with 400.
  if (/API key not valid|API key expired/.test(message)) return { kind: "refused", message };
  if (/quota|fetch failed/i.test(message)) return { kind: "unavailable", message };
  return troubleOf(status, message, otherwise);
}
