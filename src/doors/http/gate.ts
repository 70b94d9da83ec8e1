import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { MemorySyncError } from "../../errors.js";
import type { Token } from "../../memory/agents/token.js";
import { hashOfSecret, readEdition, readTokens } from "../../memory/agents/tokens.js";
import { type Access, accessLevels, type Caller } from "../../memory/calls/call.js";
import { checkAgentName } from "../../memory/keys/names.js";
import { OWNER } from "../../operations/connection.js";
import type { Store } from "../../storage/store.js";
import { ACCESS_HEADER, AGENT_HEADER, LIMITED_HEADER, PINNED_HEADER } from "./protocol.js";
import { HttpRefusal } from "./reply.js";

export const MAKE_A_TOKEN = "memory-sync token create AGENT";

/** By the hash of each secret. */
type TokenTable = ReadonlyMap<string, { agent: string | undefined; access: Access }>;

const proxyHeaders = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"];

const unauthorized = (message: string) =>
  new HttpRefusal("forbidden", message, 401, { "www-authenticate": 'Bearer realm="memory-sync"' });

/** Says who a request is from, by the tokens that the store holds once the request has arrived. */
export class Gate {
  private nextLook: Promise<TokenTable | undefined> | undefined;
  private known: { edition: string | undefined; table: TokenTable } | undefined;

  /** `needsTokens` turns true for good at the first sight of one, so emptying the store opens nothing. */
  constructor(
    private readonly store: Store,
    private needsTokens: boolean,
    private readonly ownerSecret?: string,
  ) {}

  /** Undefined while none is needed. The requests of one turn of the event loop share one read. */
  tokens(): Promise<TokenTable | undefined> {
    this.nextLook ??= new Promise(setImmediate).then(() => this.look());
    return this.nextLook;
  }

  private async look(): Promise<TokenTable | undefined> {
    this.nextLook = undefined;
    const edition = await readEdition(this.store);
    if (edition !== undefined) this.needsTokens = true;
    if (!this.needsTokens) return undefined;
    if (this.known && this.known.edition === edition) return this.known.table;
    const owner = { agent: undefined, access: OWNER.access };
    const table: TokenTable = new Map<string, typeof owner | Token>([
      ...(await readTokens(this.store)),
      ...(this.ownerSecret === undefined ? [] : [[hashOfSecret(this.ownerSecret), owner] as const]),
    ]);
    this.known = { edition, table };
    return table;
  }
}

export function identify({ headers }: IncomingMessage, tokens: TokenTable | undefined): Caller {
  const caller = entitled(headers, tokens);
  const asked = headers[ACCESS_HEADER];
  if (asked !== undefined) {
    const level = accessLevels.indexOf(asked as Access);
    if (level === -1) throw new MemorySyncError("usage", `Memory-Sync-Access is one of ${accessLevels.join(", ")}.`);
    if (level < accessLevels.indexOf(caller.access)) caller.access = asked as Access;
  }
  if (headers[PINNED_HEADER] === "true") caller.proven = true;
  if (headers[LIMITED_HEADER] === "true") caller.limited = true;
  return caller;
}

function entitled(headers: IncomingHttpHeaders, tokens: TokenTable | undefined): Caller {
  const { authorization } = headers;
  const declared = headers[AGENT_HEADER] as string | undefined;
  const agent = declared === undefined ? undefined : percentDecoded(declared, "The Memory-Sync-Agent header");
  if (authorization === undefined) {
    // A proxy or a tunnel connects from this machine, on behalf of anyone.
    const isForwarded = proxyHeaders.some((name) => name in headers);
    if (!tokens && !isForwarded) return { agent, access: OWNER.access, proven: false };
    const how = 'Set MEMORY_SYNC_TOKEN, or send "Authorization: Bearer TOKEN".';
    throw unauthorized(`This server needs a token. ${how} Make one where the store is: ${MAKE_A_TOKEN}`);
  }
  // Also on a store with no tokens: whoever sends one expects its limits, and not an owner's access.
  const token = tokens?.get(hashOfSecret(authorization.replace(/^bearer +/i, "")));
  if (!token) throw unauthorized(`The token is not this store's, or was revoked. Make a new one: ${MAKE_A_TOKEN}`);
  return declaring({ agent: token.agent, access: token.access, proven: token.agent !== undefined }, agent);
}

/** The caller, once its request has named an agent. */
export function declaring(caller: Caller, agent: string | undefined): Caller {
  if (agent === undefined || agent === caller.agent) return caller;
  checkAgentName(agent);
  if (caller.agent === undefined) return { ...caller, agent };
  const [own, other] = [caller.agent, agent].map((name) => JSON.stringify(name));
  if (!caller.proven)
    throw new MemorySyncError("usage", `The request names two agents, ${own} and ${other}. Keep one.`);
  throw new MemorySyncError(
    "forbidden",
    `The token is for ${own}, so it cannot act as ${other}. Use that agent's own.`,
  );
}

export function percentDecoded(text: string, subject: string): string {
  try {
    // Bytes past ASCII have no agreed encoding in a header or a path.
    if (!/[^ -~]/.test(text)) return text.includes("%") ? decodeURIComponent(text) : text;
  } catch {
    // Refused below.
  }
  throw new MemorySyncError("usage", `${subject} must be percent-encoded UTF-8, with %25 for a percent sign.`);
}
