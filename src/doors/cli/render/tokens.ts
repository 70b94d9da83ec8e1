import { Layout } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { relative } from "./wording.js";

/** The secret alone goes to stdout, for `$(memory-sync token create AGENT)`. */
export const renderCreated: Renderer<"token.create"> = ({ id, agent, access, token }, invocation) => {
  invocation.notice(`Made token ${id} for ${agent}, with ${access} access. Keep it now: it is not shown again.`);
  return token;
};

export const renderTokens: Renderer<"token.list"> = ({ tokens, required }, { terminal }) => {
  if (!required) return "This store has never had a token, so its server asks for none.";
  if (tokens.length === 0) return "Every token has been revoked, so the server lets nobody in.";
  const rows = tokens.map(({ id, agent, access, created_at }) => [id, agent, access, relative(created_at)]);
  return new Layout(terminal).table(rows, { heading: ["ID", "AGENT", "ACCESS", "CREATED"] });
};
