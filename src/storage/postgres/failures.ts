import pg from "pg";
import { MemorySyncError, messageOf } from "../../errors.js";
import { limits } from "../../limits.js";
import { MovedStoreError, trimmedCursor } from "../storage-errors.js";

/** The SQLSTATEs that the store's own functions raise. */
export const raised = { moved: "MS001", trimmed: "MS002" } as const;

const stateOf = (error: unknown) => (error instanceof pg.DatabaseError ? (error.code ?? "") : undefined);

/** The server is there, and will take the call shortly: starting up, out of connections, or a lost race. */
export const isBusy = (error: unknown): boolean => /^(57P03|53300|40001|40P01)$/.test(stateOf(error) ?? "");

/** The connection failed, so a statement that was sent may or may not have been committed. */
export const isDisconnection = (error: unknown): boolean => /^(08...|57P0[125])$/.test(stateOf(error) ?? "08000");

/** The server is a standby, or was made read-only, as happens for a moment in a failover. */
export const isReadOnly = (error: unknown): boolean => stateOf(error) === "25006";

/** The database, or a part of the store, is missing or has just been replaced. */
export const isBeingRestored = (error: unknown): boolean =>
  /^(3D000|3F000|42P01|P0002|XX000)$/.test(stateOf(error) ?? "");

/** The server has no TLS, none that Node speaks, or a pg_hba.conf that wants this client unencrypted. */
export const isTlsRefused = (error: unknown): boolean =>
  stateOf(error) === "28000" || (stateOf(error) === undefined && /\bSSL\b/.test(messageOf(error)));

export const isMissingFunction = (error: unknown): boolean => stateOf(error) === "42883";

/** By the words of the failure, since `pg` gives most of these no code. */
const connectionAdvice: [RegExp, string][] = [
  [/does not support SSL/, "Turn TLS on in the server, or connect unencrypted with sslmode=disable."],
  [/^(ENOENT|EACCES|EISDIR)\b.*\b(open|read)\b/, "Check the files in sslrootcert, sslcert and sslkey."],
  [
    /certificate/,
    "Use the host name in the server's certificate, and give its authority's file as sslrootcert=FILE. sslmode=no-verify encrypts without checking.",
  ],
  [/^/, "Check that the server is running, and the URL's host, port, password and TLS settings."],
];

const advice: [RegExp, string][] = [
  [/^28000$/, "Check the user in the URL, and the server's pg_hba.conf. If it demands TLS, add sslmode=verify-full."],
  [/^28/, "Check the user and password in the URL, and the server's pg_hba.conf."],
  [/^3D000$/, "Create that database, or correct its name in the URL."],
  [/^42501$/, "Connect as the role that owns the store's schema. A new store needs CREATE on the database or schema."],
  [/^(42P07|42710|42723)$/, "That schema holds something else. Name a schema of its own with ?schema= in the URL."],
  [
    /^(3F000|42P01|42883|P0002)$/,
    "The store was dropped, restored, or upgraded by a newer memory-sync, while it was open.",
  ],
  [/^25006$/, "Point the URL at the primary server, as a role that may write."],
  [/^(57014|25P04)$/, "Raise statement_timeout and transaction_timeout for this role."],
  [/^53100$/, "Free some disk space on the server. Earlier data is whole."],
  [/^55P03$/, `Another process held the store's lock for ${limits.lockWaitMs / 1000} s. Try again when it is done.`],
];

/** The driver's errors can carry the connection's settings, so none is ever kept as a cause. */
export function explain(error: unknown, place: string): MemorySyncError {
  if (!(error instanceof pg.DatabaseError) || isDisconnection(error)) {
    const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    const next = connectionAdvice.find(([words]) => words.test(reason))?.[1];
    return new MemorySyncError("unavailable", `Cannot reach PostgreSQL at ${place}: ${reason}. ${next}`);
  }
  const { code = "", detail = "" } = error;
  if (code === raised.moved) return new MovedStoreError(place, JSON.parse(detail));
  if (code === raised.trimmed) return trimmedCursor(...(JSON.parse(detail) as [number, number]));
  const said = `PostgreSQL at ${place} answered: ${error.message}.`;
  if (/^XX00[12]$/.test(code)) return new MemorySyncError("corrupt", `${said} Restore the database from a backup.`);
  if (code.startsWith("22")) return new MemorySyncError("invalid", `${said} Names hold no NUL, and counts are whole.`);
  if (code === "54000") return new MemorySyncError("too_large", `${said} Keep keys within ${limits.keyBytes} bytes.`);
  const next = advice.find(([states]) => states.test(code))?.[1] ?? "The server's log may say more.";
  return new MemorySyncError("unavailable", `${said} ${next}`);
}

export function outcomeUnknown(failure: MemorySyncError): MemorySyncError {
  const message = `${failure.message} The connection was lost during a write, which may or may not have landed: read before repeating it.`;
  return new MemorySyncError("unavailable", message);
}
