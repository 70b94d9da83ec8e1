import type { HOST_NAMES } from "../../../config/fleet-settings.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";
import type { Host } from "./host.js";
import { opencode } from "./opencode.js";

export type HostName = (typeof HOST_NAMES)[number];

/** Each by the name of its executable. */
export const hosts: Record<HostName, Host> = { claude, codex, gemini, opencode };
