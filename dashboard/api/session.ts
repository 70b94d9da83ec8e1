import { asMemorySyncError } from "../../src/errors.js";
import { type Access, OPERATOR } from "../../src/memory/calls/call.js";
import { Cell } from "./cell.js";
import { request, storedToken, tokenRefusal } from "./request.js";

export interface Identity {
  agent: string | null;
  access: Access;
}

export type Session =
  | { state: "checking" | "signing_in" }
  | { state: "unreachable"; message: string }
  | { state: "signed_out"; refusal: string | undefined }
  | ({ state: "signed_in" } & Identity);

export const session = new Cell<Session>({ state: "checking" });

/** For whatever must not be there for the next person who signs in. */
export function sessionCell<Value>(initial: Value): Cell<Value> {
  const cell = new Cell(initial);
  session.subscribe(() => cell.set(initial));
  return cell;
}

tokenRefusal.subscribe(() => {
  if (tokenRefusal.value === undefined) return;
  // Without a token there was nothing to refuse, so the form opens clean.
  session.set({ state: "signed_out", refusal: storedToken.get() === null ? undefined : tokenRefusal.value });
  storedToken.forget();
});

export async function checkSession(): Promise<void> {
  tokenRefusal.set(undefined);
  try {
    const { agent, access }: Identity = await (await request("whoami")).json();
    session.set({ state: "signed_in", agent, access });
  } catch (error) {
    if (tokenRefusal.value !== undefined) return;
    session.set({ state: "unreachable", message: asMemorySyncError(error).message });
  }
}

export async function signIn(token: string): Promise<void> {
  // A header holds nothing else, and fetch would report that as a network failure.
  if (!/^[!-~]+$/.test(token)) {
    return session.set({ state: "signed_out", refusal: "That is not a token. Paste it alone, as it was printed." });
  }
  storedToken.set(token);
  await checkSession();
}

/** `up` prints a link that ends in `#token=SECRET`. Its entry in the tab's history is replaced, secret and all. */
export function takeTokenFromAddress(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null || location.hash.startsWith("#/")) return;
  history.replaceState(null, "", "#/");
  session.set({ state: "signing_in" });
  void signIn(token);
}

export function signOut(): void {
  storedToken.forget();
  session.set({ state: "signed_out", refusal: undefined });
}

const identity = () => (session.value.state === "signed_in" ? session.value : undefined);

export const mayWrite = (): boolean => (identity()?.access ?? "read") !== "read";
export const isAdmin = (): boolean => identity()?.access === "admin";

/** The author of what is sent from here. */
export const ownName = (): string => identity()?.agent ?? OPERATOR;
