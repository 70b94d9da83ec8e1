import type { Location } from "./backend.js";

export const STORE_FILES = { file: "shared_data.json", sqlite: "shared_memory.sqlite" } as const;
export const SPARE_FILE = ".memory-sync.spare";
export const MARKER_FILES = { file: ".memory-sync.marker", sqlite: ".memory-sync.sqlite-marker" } as const;

/** A location as it may be shown or recorded: never with a password. */
export function describeLocation(location: Location): string {
  return location.backend === "postgres" ? withoutSecrets(location.url) : location.path;
}

/** Keeps what names a store (user, host, port, database, schema) and drops everything else. */
export function withoutSecrets(url: string): string {
  const parsed = URL.parse(url);
  // An unescaped "/", "?" or "#" in a password moves the "@" out of the authority, and the password with it.
  if (!parsed || `${parsed.pathname}${parsed.search}${parsed.hash}`.includes("@")) return "(a URL that is not shown)";
  const naming = [...parsed.searchParams].filter(([name]) => ["schema", "host", "port"].includes(name));
  parsed.password = "";
  parsed.hash = "";
  parsed.search = new URLSearchParams(naming).toString();
  return parsed.href;
}
