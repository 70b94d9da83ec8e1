import type { Message } from "../../fleet/mail/message.js";
import { safeSlice } from "../../text/safe-slice.js";
import { safeLine, safeLines } from "../cli/render/safe-text.js";

/** Discord takes 2,000 characters, and ntfy turns 4,096 bytes into an attachment. */
const MOST_BYTES = 1800;

/** More than this never fit. */
export const MOST_SHOWN = 40;

const cut = (text: string, most: number) => (text.length > most ? `${safeSlice(text, 0, most)}...` : text);

/** One notification about `count` messages, of which these are the most urgent. */
export function digestOf(messages: readonly Message[], count: number): string {
  const bodyLength = count === 1 ? 1200 : count <= 5 ? 200 : 0;
  const parts = count > 1 ? [`${count} new messages for the operator`] : [];
  let room = MOST_BYTES;
  let shown = 0;
  for (const { sender, subject, body } of messages) {
    const heading = `${cut(safeLine(cut(sender, 40)), 40)}: ${cut(safeLine(cut(subject, 240)), 240)}`;
    // Indented, so that a body cannot pass for another sender's message.
    const detail = bodyLength > 0 ? safeLines(cut(body.trim(), bodyLength)).replace(/^(?=.)/gm, "  ") : "";
    const part = `${heading}\n${detail}`.trimEnd().toWellFormed();
    const { read, written } = new TextEncoder().encodeInto(part, new Uint8Array(Math.max(0, room)));
    if (read < part.length && shown > 0) break;
    parts.push(read < part.length ? `${part.slice(0, read)}...` : part);
    room -= written + 1;
    shown++;
  }
  if (shown < count) parts.push(`And ${count - shown} more: memory-sync mail inbox`);
  return parts.join("\n");
}
