/** The headers that the server and the remote client agree on. */
export const AGENT_HEADER = "memory-sync-agent";
export const REQUEST_ID_HEADER = "idempotency-key";

/** With these a client, such as an MCP server that acts for one agent, asks for less than it is entitled to. */
export const ACCESS_HEADER = "memory-sync-access";
export const PINNED_HEADER = "memory-sync-pinned";

/** On a reply to a wait that ended with nothing found, so that a client with time left can ask again. */
export const TIMED_OUT_HEADER = "memory-sync-timed-out";
/** "true" puts even an admin under the `limits` setting. */
export const LIMITED_HEADER = "memory-sync-limited";
