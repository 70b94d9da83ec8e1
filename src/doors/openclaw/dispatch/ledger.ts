import { join } from "node:path";
import type { Settings } from "../../../config/settings.js";
import { hasCode } from "../../../errors.js";
import type { Connection } from "../../../operations/connection.js";
import { withoutSecrets } from "../../../storage/location.js";
import { connect } from "../../library/connect.js";
import type { Host } from "../host.js";

export interface HeldClaim {
  task_id: string;
  attempt: number;
}

export interface Run {
  agent: string;
  sessionKey: string;
  /** The task that it was started on, then any that it claimed itself. */
  claims: [HeldClaim, ...HeldClaim[]];
  started: number;
  /** Which start of the gateway it belongs to. */
  gateway: string;
  /** Absent until the host has accepted it. */
  runId?: string;
  /** The time of the last reply whose usage has been recorded. */
  metered?: number;
}

/** What a gateway must remember through a restart. It is stored, so a field may be added but never changed. */
export interface LedgerState {
  runs: Run[];
  /** The times of the last hour's runs and nudges. */
  wakes: number[];
  /** Runs and nudges in a row that only woken agents asked for. */
  chain: number;
  /** When a person last had an agent use a tool. */
  attended: number;
  /** For each name, the times between which what it wrote was written because of a wake. */
  awake: [name: string, spans: [from: number, until: number][]][];
  /** For each agent, the unacknowledged mail that it has been nudged about, and when it last was. */
  nudged: [agent: string, last: { time: number; ids: string[] }][];
  /** Why work is not being started, for the operator. */
  holds: string[];
}

export const nameOfStore = ({ path, url }: Settings): string => path ?? withoutSecrets(url as string);

/**
 * Kept in a small store of its own in the state folder: limits are one gateway's, whatever store it shares,
 * and no agent's tools can reach them there.
 */
export class Ledger {
  private saved: string;

  private constructor(
    private readonly connection: Connection,
    private readonly key: string,
    readonly state: LedgerState,
  ) {
    this.saved = JSON.stringify(state);
  }

  static async open(host: Host, store: Settings): Promise<Ledger> {
    const cwd = host.runtime.state.resolveStateDir();
    const path = join(cwd, "memory-sync-dispatch");
    const connection = await connect({ path, backend: "file", history: 1 }, { cwd, env: {} });
    const key = nameOfStore(store).slice(-250);
    const state: LedgerState = { runs: [], wakes: [], chain: 0, attended: 0, awake: [], nudged: [], holds: [] };
    try {
      Object.assign(state, (await connection.call("read", { key })).value);
    } catch (error) {
      if (!hasCode(error, "not_found")) {
        await connection.close();
        throw error;
      }
    }
    return new Ledger(connection, key, state);
  }

  async save(): Promise<void> {
    const value_json = JSON.stringify(this.state);
    if (value_json === this.saved) return;
    await this.connection.call("write", { key: this.key, value_json });
    this.saved = value_json;
  }

  close(): Promise<void> {
    return this.connection.close();
  }
}

/** Names are kept in pairs, where `constructor` and `__proto__` are names like any other. */
export function entryOf<T>(pairs: [string, T][], name: string, initial: T): T {
  const found = pairs.find(([key]) => key === name);
  if (!found) pairs.push([name, initial]);
  return found ? found[1] : initial;
}
