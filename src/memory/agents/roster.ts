import { rolesByAgent, type Settings } from "../../config/settings.js";
import { parseJson } from "../../json/parse.js";
import { nearest } from "../../schemas/nearest.js";
import type { Commit, Summary } from "../../storage/backend.js";
import { isUserKey, KeySpace } from "../../storage/key-space.js";
import { knownCounter } from "../../storage/known-counter.js";
import type { Store } from "../../storage/store.js";
import { OPERATOR } from "../calls/call.js";
import type { Transaction } from "../calls/transaction.js";

const DEFAULT_AGENTS = ["coordinator", "research", "builder", "auditor", "personal"];

/** Stands for the operator, unless an agent or a role has this name. */
const HUMAN = "human";

export const ROSTER_KEY = new KeySpace("roster").key("agents");

interface Registered {
  id: string;
  roles: string[];
}

type Roles = ReadonlyMap<string, readonly string[]>;

const namesIn = (agents: Roles, agent: string) =>
  [agent, ...new Set(agents.get(agent))].filter((name, at) => at === 0 || name !== agent);

/** Who is in the fleet: agents that are configured, are registered or have written, and their roles. */
export class Roster {
  private readonly configured: Roles;
  /** The roster's entry as last read, and the configured and registered agents that it makes. */
  private last: { text: string | undefined; agents: Roles };
  /** Names and roles seen so far. An agent is never forgotten, so only a miss needs a fresh look. */
  private known = new Set<string>();
  /** Registered roles can be taken away, so these hold only while the roster is at the revision beside each. */
  private registeredRoles = new Map<string, number>();
  /** Agents that this process has seen a commit of. */
  private readonly writers = new Set([""]);

  constructor(
    private readonly store: Store,
    settings: Settings,
  ) {
    const configured = rolesByAgent(settings);
    this.configured = configured.size > 0 ? configured : rolesByAgent({ agents: DEFAULT_AGENTS });
    this.last = { text: undefined, agents: this.configured };
    this.remember(this.configured, 0);
  }

  /** Every agent with its roles, as of now. */
  async agents(summary?: Summary): Promise<Roles> {
    const [{ agents: declared, revision }, { agents: active, counters }] = await Promise.all([
      this.read(),
      summary ?? this.store.read((backend) => backend.summary()),
    ]);
    const agents = new Map(declared);
    for (const { agent, writes, reads } of active) {
      // A name that has only read may be a typo, which must not become a place to lose mail.
      if (!agents.has(agent) && (writes > 0 || reads === 0 || counters[knownCounter(agent)])) agents.set(agent, []);
    }
    this.remember(agents, revision);
    return agents;
  }

  /** The names that work for this agent may be addressed to: its own, then its roles. */
  async namesOf(agent: string, tx?: Transaction): Promise<string[]> {
    const { agents } = await this.read(tx);
    return namesIn(agents, agent);
  }

  /** As of this process's last look, so that a search can start before the next look has confirmed them. */
  likelyNamesOf(agent: string): string[] {
    return namesIn(this.last.agents, agent);
  }

  /** The agents that a name stands for: the one so called, and those with that role. */
  async membersOf(name: string): Promise<string[]> {
    const members = (agents: Roles) =>
      [...agents].filter(([agent, roles]) => agent === name || roles.includes(name)).map(([agent]) => agent);
    const { agents: declared } = await this.read();
    const found = members(declared);
    // Whether a role's name is also an active agent's takes the slower look.
    if (found.length === 0) return [name];
    return declared.has(name) ? found : members(await this.agents());
  }

  /** The name that is meant by one that a caller gave. */
  async resolve(name: string): Promise<string> {
    if (name !== HUMAN) return name;
    const isTaken = [...(await this.agents())].some(([agent, roles]) => agent === name || roles.includes(name));
    return isTaken ? name : OPERATOR;
  }

  /** Whether some agent answers to both names. */
  async overlap(one: string, other: string): Promise<boolean> {
    if (one === other) return true;
    const { agents } = await this.read();
    return [...agents].some(([agent, roles]) => [one, other].every((name) => name === agent || roles.includes(name)));
  }

  /** As of the last call of `agents`. With `tx`, the commit lands only while it still holds. */
  knows(name: string, tx?: Transaction): boolean {
    if (this.known.has(name) || name === OPERATOR || name === HUMAN) return true;
    const revision = this.registeredRoles.get(name);
    if (revision !== undefined) tx?.expect(ROSTER_KEY, revision);
    return revision !== undefined;
  }

  /** Told of each failed check. */
  forget(key: string): void {
    if (key === ROSTER_KEY) this.registeredRoles.clear();
  }

  /** Makes a commit's author a known agent, if the commit would not by itself. */
  introduce(commit: Commit): void {
    const { agent, writes, counters } = commit;
    if (this.writers.has(agent) || writes.some(({ key, value }) => value !== null && isUserKey(key))) return;
    commit.counters = { ...counters, [knownCounter(agent)]: 1 };
  }

  /** Once a commit of that agent has landed. */
  introduced(agent: string): void {
    this.writers.add(agent);
  }

  /** `text` ends a sentence that starts with the name. */
  describeUnknown(name: string): { text: string; suggestion: string | undefined } {
    const names = [...new Set([...this.known, ...this.registeredRoles.keys(), OPERATOR])].sort();
    const listed = names.slice(0, 20).join(", ") + (names.length > 20 ? ", ..." : "");
    const text = `is not a known agent or role (known: ${listed}). Register it, or use one of those.`;
    return { text, suggestion: nearest(name, names) };
  }

  /** Without `roles`, an agent that is already registered keeps those it has. */
  async register(tx: Transaction, id: string, roles: string[] | undefined): Promise<void> {
    const [stored] = await tx.values([ROSTER_KEY]);
    const registered = stored ? parseJson<Registered[]>(stored) : [];
    const existing = registered.find((agent) => agent.id === id);
    if (existing) existing.roles = roles ?? existing.roles;
    else registered.push({ id, roles: roles ?? [] });
    const value = JSON.stringify(registered);
    if (value !== stored) tx.write({ key: ROSTER_KEY, value });
  }

  private async read(tx?: Transaction): Promise<{ agents: Roles; revision: number }> {
    const [entry] = tx ? await tx.get([ROSTER_KEY]) : (await this.store.get([ROSTER_KEY])).entries;
    if (entry?.value !== this.last.text) {
      const agents = new Map(this.configured);
      for (const { id, roles } of entry ? parseJson<Registered[]>(entry.value) : []) {
        agents.set(id, [...new Set([...(agents.get(id) ?? []), ...roles])]);
      }
      this.last = { text: entry?.value, agents };
    }
    return { agents: this.last.agents, revision: entry?.revision ?? 0 };
  }

  private remember(agents: Roles, revision: number): void {
    this.known = new Set([...agents.keys(), ...[...this.configured.values()].flat()]);
    const registered = [...agents.values()].flat().filter((role) => !this.known.has(role));
    this.registeredRoles = new Map(registered.map((role) => [role, revision]));
  }
}
