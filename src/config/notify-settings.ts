// Where the operator's mail is delivered. A webhook's URL is a secret, so no message here repeats a value.
import type { Issue } from "../errors.js";
import { isObject } from "../json/value.js";

const formats = ["text", "slack", "discord"] as const;
export type NotifyFormat = (typeof formats)[number];

export interface NotifyTarget {
  url?: string;
  url_env?: string;
  command?: readonly string[];
  format?: NotifyFormat;
}

/** `notifyIssues` checks it, since a schema's errors quote what they refuse. */
export const notifyProperty = {
  description: "Where serve and up deliver the operator's mail: a list of {url}, {url_env} or {command}",
} as const;

export const isWebhookUrl = (url: unknown): url is string =>
  typeof url === "string" && /^\s*https?:\/\//i.test(url) && URL.canParse(url);

function problemWith(target: unknown): string | undefined {
  const { url, url_env, command, format, ...others } = isObject(target) ? target : ({} as Record<string, unknown>);
  const [other] = Object.keys(others);
  if (other !== undefined && /^\w{1,20}$/.test(other))
    return `has "${other}", but takes url, url_env, command and format`;
  if (other !== undefined || [url, url_env, command].filter((value) => value !== undefined).length !== 1) {
    return "must be an object with one of url, url_env and command";
  }
  if (url !== undefined && !isWebhookUrl(url)) return "needs a url that starts with http:// or https://";
  if (url_env !== undefined && !(typeof url_env === "string" && /^\w+$/.test(url_env))) {
    return "needs the name of a variable as its url_env";
  }
  const isArgv = Array.isArray(command) && command[0] && command.every((word) => typeof word === "string");
  if (command !== undefined && !isArgv) return "needs a list of the program and its arguments as its command";
  if (format !== undefined && (command !== undefined || !formats.includes(format as NotifyFormat))) {
    return `takes a format only with a URL, and it is one of ${formats.join(", ")}`;
  }
  return undefined;
}

export function notifyIssues(notify: unknown = []): Issue[] {
  if (!Array.isArray(notify)) return [{ path: "notify", message: 'notify must be a list, such as [{"url": "..."}].' }];
  return notify.flatMap((target, at) => {
    const problem = problemWith(target);
    return problem ? { path: `notify[${at}]`, message: `notify[${at}] ${problem}.` } : [];
  });
}
