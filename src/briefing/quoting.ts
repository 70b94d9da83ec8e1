// What agents wrote appears in a briefing only as JSON, on one line, so it cannot pass for the briefing's own words.
import { unseen } from "../text/shell-words.js";

const escaped = (character: string) =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** The same JSON value, given compact JSON text. */
export const visibleJson = (json: string): string => json.replace(unseen, escaped);

export const quote = (text: string): string => visibleJson(JSON.stringify(text));
