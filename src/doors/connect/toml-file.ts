import { isDeepStrictEqual } from "node:util";
import { parse, stringify, TomlError } from "smol-toml";
import { SERVER } from "../worker/hosts/host.js";
import { type HostFile, TAKEN } from "./host-file.js";

const HEADING = "# Added by memory-sync connect";
/** Our table and any under it, as far as the last of their settings: what follows belongs to the user. */
const OURS = new RegExp(
  `(\\r?\\n)?^${HEADING}\\r?\\n(?:(?:(?:[ \\t]*#.*|[ \\t]*)\\r?\\n)*[ \\t]*(?:\\[mcp_servers\\.${SERVER}(?:\\..*)?\\]|[^[#\\s]).*(?:\\r?\\n|$))+`,
  "m",
);

/** A Codex config with our server as its last table. Text is added and removed, so comments stay. */
export function tomlFile(path: string, server: object): HostFile {
  return {
    path,
    empty: "",
    add(text) {
      if (SERVER in ((read(text).mcp_servers as object) ?? {})) throw new Error(TAKEN);
      const table = `${HEADING}\n${stringify({ mcp_servers: { [SERVER]: server } }).trim()}\n`;
      const added = `${text === "" ? "" : text.endsWith("\n") ? "\n" : "\n\n"}${table}`;
      const result = text + (text.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added);
      // An inline table of servers cannot be added to.
      read(result);
      return result;
    },
    remove(text) {
      const rest = text.replace(OURS, "");
      if (!isDeepStrictEqual(usersPart(rest), usersPart(text))) throw new Error(`Remove its ${SERVER} server by hand.`);
      return rest;
    },
  };
}

function usersPart(text: string) {
  const { mcp_servers: servers, ...others } = read(text);
  return [others, Object.entries(servers ?? {}).filter(([name]) => name !== SERVER)];
}

function read(text: string) {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    // The rest of its message quotes the file, which may hold a secret.
    if (error instanceof TomlError) throw new Error(`${error.message.split("\n")[0]}, at line ${error.line}.`);
    throw error;
  }
}
