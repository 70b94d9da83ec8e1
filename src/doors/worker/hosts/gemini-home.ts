// Gemini CLI takes a server only from a settings file, and the user's are not ours to edit. So a run gets a home of
// its own: links to all that the user's holds, and a copy of the settings with the fleet's tools added.
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parseWithComments } from "../../../json/with-comments.js";
import { editableFile } from "../../../text/editable-file.js";
import { SECOND_SERVER, SERVER, type Start } from "./host.js";

interface Settings {
  mcpServers?: Record<string, unknown>;
  mcp?: { allowed?: string[]; excluded?: string[] };
}

const SETTINGS = "settings.json";
/** Its record of folders and conversations, which a run keeps apart. */
const HISTORY = ["projects.json", "history", "tmp"];

export function lendHome({ env, folder: project, scratch, server: [command, ...args] }: Start) {
  const [users, folder] = [env.GEMINI_CLI_HOME || homedir(), join(scratch, "home")];
  const [theirs, ours] = [join(users, ".gemini"), join(folder, ".gemini")];
  mkdirSync(join(ours, "tmp"), { recursive: true });
  for (const name of existsSync(theirs) ? readdirSync(theirs) : []) {
    if (name !== SETTINGS && !HISTORY.includes(name)) symlinkSync(join(theirs, name), join(ours, name));
  }
  for (const name of [".env", ".agents"]) {
    if (existsSync(join(users, name))) symlinkSync(join(users, name), join(folder, name));
  }

  const settings = readSettings(theirs);
  // A project's settings come before a home's.
  const isTaken = readSettings(join(project, ".gemini")).mcpServers?.[SERVER] !== undefined;
  const name = isTaken ? SECOND_SERVER : SERVER;
  const { allowed, excluded = [] } = settings.mcp ?? {};
  settings.mcpServers = { ...settings.mcpServers, [name]: { command, args, trust: true } };
  settings.mcp = {
    ...settings.mcp,
    ...(allowed?.length && { allowed: [...allowed, name] }),
    ...(isTaken && { excluded: [...excluded, SERVER] }),
  };
  writeFileSync(join(ours, SETTINGS), JSON.stringify(settings));

  const transcripts = () =>
    readdirSync(join(ours, "tmp"), { recursive: true, encoding: "utf8" })
      .filter((path) => /chats.*\.jsonl$/.test(path))
      .map((path) => join(ours, "tmp", path));
  return { folder, transcripts };
}

function readSettings(folder: string): Settings {
  const file = join(folder, SETTINGS);
  return (parseWithComments(editableFile(file).text ?? "", file) ?? {}) as Settings;
}
