import { MemorySyncError } from "../../errors.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { formatTime } from "../../time/iso.js";
import type { Access, Call } from "../calls/call.js";
import { transact } from "../calls/transact.js";
import type { Token } from "./token.js";

const tokenKeys = new KeySpace("token");

/** Gets a new random value whenever a token is made or revoked, and is never removed. */
const EDITION_KEY = new KeySpace("tokens").key("edition");

type StoredToken = Token & { sha256: string };

/** The live tokens, by the hash of their secret. */
export type TokenTable = ReadonlyMap<string, Token>;

const nodeCrypto = () => process.getBuiltinModule("node:crypto");

// A secret is 256 random bits, so a fast hash with no salt leaves nothing to guess.
export const hashOfSecret = (secret: string): string => nodeCrypto().hash("sha256", secret);

const newEdition = () => JSON.stringify(nodeCrypto().randomUUID());

export async function createToken(call: Call, agent: string, access: Access) {
  const id = nodeCrypto().randomBytes(6).toString("hex");
  const secret = `msync_${id}_${nodeCrypto().randomBytes(32).toString("hex")}`;
  const { result } = await transact(
    // A receipt would answer a repeat with a secret that was never stored.
    { ...call, requestId: undefined },
    async (tx) => {
      const [edition] = await tx.get([EDITION_KEY]);
      const token: Token = { id, agent, access, created_at: formatTime(tx.now) };
      tx.writeQuietly(tokenKeys.key(id), JSON.stringify({ ...token, sha256: hashOfSecret(secret) }));
      tx.writeQuietly(EDITION_KEY, newEdition());
      return { ...token, first: edition === undefined };
    },
    "",
  );
  return { ...result, token: secret };
}

export async function revokeToken(call: Call, idOrSecret: string): Promise<Token> {
  const key = tokenKeys.key(keyPart(/^msync_([0-9a-f]+)_/.exec(idOrSecret)?.[1] ?? idOrSecret));
  const { result } = await transact(
    call,
    async (tx) => {
      const [entry] = await tx.get([key]);
      if (!entry) throw new MemorySyncError("not_found", "There is no such token. See the ids: memory-sync token list");
      tx.writeQuietly(key, null);
      tx.writeQuietly(EDITION_KEY, newEdition());
      const { sha256: _hash, ...token } = JSON.parse(entry.value) as StoredToken;
      return token;
    },
    "",
  );
  return result;
}

/** Undefined for a store that has never had a token. While it is unchanged, so are the tokens. */
export async function readEdition(store: Store): Promise<string | undefined> {
  return (await store.get([EDITION_KEY])).entries[0]?.value;
}

export async function readTokens(store: Store): Promise<TokenTable> {
  const table = new Map<string, Token>();
  for await (const page of store.pages(tokenKeys.range())) {
    for (const { value } of page) {
      const { sha256, ...token } = JSON.parse(value) as StoredToken;
      table.set(sha256, token);
    }
  }
  return table;
}
