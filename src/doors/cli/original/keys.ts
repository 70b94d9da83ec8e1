import { hasCode, MemorySyncError } from "../../../errors.js";
import { parseUserJson } from "../../../json/parse.js";
import { instantOf, pythonTypes } from "../../../operations/original-shapes.js";
import type { Invocation } from "../invocation.js";
import { isMeantAsJson } from "../parse/value-text.js";
import { safeLine } from "../render/safe-text.js";
import { pythonJson } from "./python-json.js";

/** The original reported its failures on stdout, where programs look for them. */
export function fail(invocation: Invocation, text: string): number {
  invocation.print(text);
  return 1;
}

/** Python pads by code points. */
const pad = (text: string, width: number) => safeLine(text) + " ".repeat(Math.max(0, width - [...text].length));

/** The value's JSON text. Where it could be read in two ways, the error has the command for each. */
async function valueJson(
  invocation: Invocation,
  agent: string,
  key: string,
  value: string,
  schema: string | undefined,
) {
  const command = async (key: string, flag: string, value: string, ...more: string[]) => {
    const [{ commandSetting }, { commandLine, flagWords }] = await Promise.all([
      import("../command-setting.js"),
      import("../../../briefing/command-lines.js"),
    ]);
    const words = [
      "write",
      ...flagWords("--key", key),
      ...flagWords(flag, value.length > 400 ? "VALUE" : value),
      ...more,
    ];
    return commandLine(words, { ...(await commandSetting(invocation)), agent });
  };
  const asText = async () => `To store it as text: ${await command(key, "--text", value)}`;
  const [, rest, object = ""] = (!isMeantAsJson(value) && /^([^{"\n]*):(\{.*)$/s.exec(value)) || [];
  if (isMeantAsJson(object)) {
    const asObject = await command(`${key}:${rest}`, "--value", object, ...(schema ? ["--schema", schema] : []));
    const readings = `To store the object under the whole key: ${asObject}\n  ${await asText()}`;
    throw new MemorySyncError(
      "invalid",
      `--write ends the key at its first colon, so this is ambiguous.\n  ${readings}`,
    );
  }
  if (!schema && !isMeantAsJson(value)) return JSON.stringify(value);
  try {
    parseUserJson(value, "The value");
    return value;
  } catch (error) {
    if (schema || !hasCode(error, "invalid")) throw error;
    throw new MemorySyncError("invalid", `${error.message}\n  To store JSON, correct it.\n  ${await asText()}`);
  }
}

export async function writeKey(invocation: Invocation, argument: string, schema: string | undefined) {
  const [, agent, key = "", value = ""] = /^([^:]*):([^:]*):(.*)$/s.exec(argument) ?? [];
  if (agent === undefined) return fail(invocation, "Invalid write format. Use: agent_id:key:value");
  try {
    const value_json = await valueJson(invocation, agent, key, value, schema);
    const outcome = await invocation.call("write", { key, value_json, ...(schema && { schema }) }, agent);
    const backend = invocation.location?.backend ?? (await invocation.call("stats", {})).backend;
    const passed = schema ? `Schema validation PASSED (${schema})\n` : "";
    invocation.print(`${passed}Write successful [${backend}]: ${agent} -> ${key}`);
    return invocation.warnAbout(outcome);
  } catch (error) {
    if (!hasCode(error, "invalid") || error.issues.length === 0) throw error;
    if (!schema && !error.message.startsWith("Not a valid")) throw error;
    const problems = error.issues.map(({ message }) => `\n  - ${safeLine(message)}`);
    return fail(invocation, `Schema validation FAILED:${problems.join("")}`);
  }
}

export async function readKey(invocation: Invocation, argument: string) {
  const [, agent, key = ""] = /^([^:]*):(.*)$/s.exec(argument) ?? [];
  if (agent === undefined) return fail(invocation, "Invalid read format. Use: agent_id:key");
  try {
    const { value_json } = await invocation.call("read", { key, raw: true }, agent);
    return invocation.print(`Value for ${safeLine(key)}:\n${pythonJson(value_json as string)}`);
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
    return invocation.print(`No value found for key: ${safeLine(key)}`);
  }
}

export async function listKeys(invocation: Invocation, by: string | undefined) {
  const rows: { time: number; revision: number; line: string }[] = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await invocation.call("keys", { limit: 10_000, ...(by && { by }), ...(cursor && { cursor }) });
    for (const { key, agent_id, value_type, timestamp, revision } of page.keys) {
      const line = `  ${pad(key, 30)} agent=${pad(agent_id, 15)} type=${pad(pythonTypes[value_type], 10)}`;
      rows.push({ time: instantOf(timestamp), revision, line });
    }
    cursor = page.cursor;
  }
  if (rows.length === 0) return invocation.print("No keys found in shared memory.");
  rows.sort((a, b) => b.time - a.time || b.revision - a.revision);
  invocation.print(`Shared Memory Keys (${rows.length} total):\n${rows.map(({ line }) => line).join("\n")}`);
}

export async function countByAgent(invocation: Invocation) {
  const { agents } = await invocation.call("stats", {});
  const counts = Object.entries(agents).filter(([, { key_count }]) => key_count > 0);
  counts.sort(([a, first], [b, second]) => second.key_count - first.key_count || (a < b ? -1 : 1));
  const lines = counts.map(([agent, { key_count }]) => `\n  ${pad(agent, 20)} ${key_count} keys`);
  invocation.print(lines.length > 0 ? `Keys per agent:${lines.join("")}` : "No keys found.");
}
