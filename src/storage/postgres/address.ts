import { distance } from "fastest-levenshtein";
import { MemorySyncError } from "../../errors.js";
import { withoutSecrets } from "../location.js";

const DEFAULT_SCHEMA = "memory_sync";
/** PostgreSQL silently cuts longer names, which would make two stores one. */
const NAME_BYTES = 63;

export interface Address {
  /** For `pg` alone: it may hold a password. */
  connectionString: string;
  /** Where the URL says nothing of TLS: the same without it, for a server that has none. */
  unencrypted: string | undefined;
  schema: string;
  /** The schema as an SQL identifier. */
  quotedSchema: string;
  /** For messages. */
  shown: string;
}

/** Settings that `psql` takes and `pg` would ignore, to reach another database or check less than was asked. */
const unsupported = {
  dbname: "Name the database in the path: postgres://host/database.",
  hostaddr: "Give the address as the host.",
  service: "Give the service's host, port, user and database in the URL.",
  passfile: "Name that file in PGPASSFILE.",
  sslpassword: "Give sslkey a key that has no passphrase.",
  sslcrl: "Remove it: revoked certificates are not looked up.",
};

export function parseAddress(url: string): Address {
  const parsed = URL.parse(url);
  const hosts = /^[^/]*\/\/(?:[^/?#]*@)?([^/?#@]*)[^@]*$/.exec(url)?.[1];
  if (`${hosts}${parsed?.searchParams.get("host")}`.includes(",")) {
    const message =
      "The URL names several hosts. Give one host that leads to the primary, such as a proxy's or a DNS name that follows a failover.";
    throw new MemorySyncError("usage", message);
  }
  if (!parsed && hosts === "") {
    throw new MemorySyncError(
      "usage",
      "With no host before the path, give the user after it: postgres:///database?user=NAME.",
    );
  }
  // With a stray "@", part of the password would be taken for a host or a database, and turn up in errors.
  const strayAt = parsed && `${parsed.pathname}${parsed.search}${parsed.hash}`.includes("@");
  if (!parsed || strayAt || !/^postgres(ql)?:\/\//.test(parsed.href)) {
    const message =
      "That is not a PostgreSQL URL. Write it as postgres://user:password@host:5432/database, and percent-encode any @ / ? # or % within a part (@ is %40).";
    throw new MemorySyncError("usage", message);
  }
  const [schema = DEFAULT_SCHEMA, ...others] = parsed.searchParams.getAll("schema");
  if (others.length > 0 || !isSchemaName(schema)) {
    const message = `Give ?schema= once, as a name of 1 to ${NAME_BYTES} bytes that does not start with "pg_" or "$".`;
    throw new MemorySyncError("usage", message);
  }
  for (const [setting, advice] of Object.entries(unsupported)) {
    if (parsed.searchParams.has(setting))
      throw new MemorySyncError("usage", `The URL's ${setting} is not supported. ${advice}`);
  }
  refuseMisspelt(parsed);
  if (parsed.searchParams.get("sslrootcert") === "system") {
    parsed.searchParams.delete("sslrootcert");
    parsed.searchParams.set("sslmode", "verify-full");
  }
  // `pg` verifies the server in these modes too, but warns on stderr that a later version will stop.
  const isVague = ["prefer", "require", "verify-ca"].includes(parsed.searchParams.get("sslmode") ?? "");
  if (isVague && !parsed.searchParams.has("uselibpqcompat")) parsed.searchParams.set("sslmode", "verify-full");
  for (const setting of ["channel_binding", "gssencmode"]) {
    if (parsed.searchParams.get(setting) !== "require" || parsed.searchParams.get("sslmode") === "verify-full")
      continue;
    const message = `The URL's ${setting}=require is not supported. Add sslmode=verify-full, which encrypts and proves the server.`;
    throw new MemorySyncError("usage", message);
  }
  const unencrypted = leavesTlsOpen(parsed) ? parsed.href : undefined;
  if (unencrypted) parsed.searchParams.set("sslmode", "no-verify");
  return {
    connectionString: parsed.href,
    unencrypted,
    schema,
    quotedSchema: `"${schema.replaceAll('"', '""')}"`,
    shown: withoutSecrets(url),
  };
}

/** Other tools' settings pass, but a slip in one of these would open another store or leave out the encryption. */
function refuseMisspelt({ searchParams }: URL): void {
  for (const typed of searchParams.keys()) {
    const meant = ["schema", "sslmode", "sslrootcert"].find((name) => distance(typed.toLowerCase(), name) <= 2);
    if (meant && meant !== typed)
      throw new MemorySyncError("usage", `The URL has the setting ${JSON.stringify(typed)}. Did you mean ${meant}?`);
  }
}

/** Whether the server is on another machine, and nobody has chosen how to reach it. `psql` then encrypts if it can. */
function leavesTlsOpen({ hostname, searchParams }: URL): boolean {
  const host = searchParams.get("host") || hostname || process.env.PGHOST || "localhost";
  const isLocal = /^(\/|%2f|(localhost|127\.0\.0\.1|\[?::1\]?)$)/i.test(host);
  return !isLocal && !process.env.PGSSLMODE && ![...searchParams.keys()].some((name) => name.startsWith("ssl"));
}

/** "pg_" belongs to the server, and "$user" would mean another schema in a search path. */
const isSchemaName = (name: string) =>
  name !== "" && Buffer.byteLength(name) <= NAME_BYTES && !name.includes("\0") && !/^(pg_|\$)/.test(name);
