import { dirname } from "node:path";
import { messageOf } from "../../errors.js";
import { FIRST_USER_KEY } from "../key-space.js";
import { unsafeFileSystem } from "../local/file-system.js";
import { faultOf } from "../local/local-errors.js";
import type { Connection } from "./connection.js";
import type { Session } from "./session.js";
import { agentTotals, tailOf } from "./summary.js";

const UNREADABLE = `SELECT e.key FROM entries e LEFT JOIN log l ON l.revision = e.log_row
  WHERE coalesce(l.value, e.quiet_value) IS NULL LIMIT 10`;

/** What SQLite itself finds wrong with the file, and with where it stands. */
export function inspectFile(db: Connection, file: string): string[] {
  let findings: string[];
  try {
    findings = db.sql("PRAGMA file.integrity_check(10)").all<[string]>().flat();
  } catch (error) {
    if (faultOf(error) !== "damaged") throw error;
    findings = [messageOf(error)];
  }
  const problems = findings
    .filter((finding) => finding !== "ok")
    .map((finding) => `${file} is damaged (${finding.replace(/\s+/g, " ")}); restore it from a backup.`);
  const unsafe = unsafeFileSystem(dirname(file));
  if (!unsafe) return problems;
  return [
    ...problems,
    `${file} is on ${unsafe}, where it is only as safe as that file system's locks; keep it on a local disk, or use PostgreSQL.`,
  ];
}

/** Where the tables disagree with each other, as they would after an edit by hand. */
export function inspectTables(session: Session): string[] {
  const { db, file, state } = session;
  const problems = db
    .sql(UNREADABLE)
    .all<[string]>()
    .map(([key]) => `The value of ${JSON.stringify(key)} is missing from ${file}; write the key again.`);
  const compare = (what: string, counted: number, found: unknown) => {
    if (counted !== found)
      problems.push(`${file} counts ${counted} ${what} but holds ${found}; it was edited by hand.`);
  };
  const keys = [...agentTotals(session).agents.values()].reduce((sum, agent) => sum + agent.keys, 0);
  compare("keys", keys, db.value("SELECT count(*) FROM entries WHERE key >= ?", FIRST_USER_KEY));
  const changes = state.changes + tailOf(session).changes;
  compare("changes", changes, db.value("SELECT count(*) FROM log WHERE revision > ?", state.floor));
  return problems;
}
