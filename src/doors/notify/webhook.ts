// A notification as the request that each service shows as plain text, with nothing in it that pings or unfurls.
import type { NotifyFormat } from "../../config/notify-settings.js";

const TIMEOUT_MS = 15_000;
const DISCORD_NO_EMBEDS = 4;

export function formatOf({ hostname, pathname }: URL): NotifyFormat {
  if (/^hooks\.slack(-gov)?\.com$/.test(hostname)) return "slack";
  if (/(^|\.)discord(app)?\.com$/.test(hostname)) return pathname.endsWith("/slack") ? "slack" : "discord";
  return "text";
}

function bodyOf(format: NotifyFormat, text: string): string {
  if (format === "text") return text;
  if (format === "slack") {
    const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    return JSON.stringify({ text: escaped, mrkdwn: false, unfurl_links: false, unfurl_media: false });
  }
  // Discord has no switch for Markdown. A code block is plain, and only three backticks would end it.
  const content = `\`\`\`\n${text.replace(/`{3,}/g, "``")}\n\`\`\``;
  return JSON.stringify({ content, allowed_mentions: { parse: [] }, flags: DISCORD_NO_EMBEDS });
}

/** Its message holds no part of the URL, any of which may be the secret. */
export class DeliveryError extends Error {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

export async function post(address: URL, format: NotifyFormat, text: string, stop: AbortSignal): Promise<void> {
  const url = new URL(address);
  const headers = new Headers({ "content-type": format === "text" ? "text/plain; charset=utf-8" : "application/json" });
  if (url.username || url.password) {
    const { unescape: decode } = process.getBuiltinModule("node:querystring");
    headers.set("authorization", `Basic ${Buffer.from(decode(`${url.username}:${url.password}`)).toString("base64")}`);
    [url.username, url.password] = ["", ""];
  }
  // Without it, Discord reports success for a message that it did not save.
  if (format === "discord") url.searchParams.set("wait", "true");

  const ending = new AbortController();
  const end = () => ending.abort();
  const timer = setTimeout(end, TIMEOUT_MS);
  stop.addEventListener("abort", end);
  // A followed redirect would turn the POST into a GET, which succeeds and delivers nothing.
  const request = { method: "POST", headers, body: bodyOf(format, text), redirect: "manual" } as const;
  const response = await fetch(url, { ...request, signal: ending.signal })
    .catch((error) => {
      throw new DeliveryError(ending.signal.aborted ? "no answer in time" : (error.cause?.code ?? "no connection"));
    })
    .finally(() => {
      clearTimeout(timer);
      stop.removeEventListener("abort", end);
    });
  await response.body?.cancel();
  if (response.ok) return;
  throw new DeliveryError(`HTTP status ${response.status}`, Number(response.headers.get("retry-after")) * 1000 || 0);
}
