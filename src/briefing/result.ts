import * as out from "../schemas/output.js";

const Omission = out.object({
  what: out.noted(out.string, 'As in "messages" or "inputs"; "cut texts" for what is shown only in part'),
  count: out.integer,
  more: out.noted(out.boolean, "There may be more than count"),
  how: out.noted(out.string, "A command or tool call that gives them, or the first of them"),
});
export type Omission = out.Type<typeof Omission>;

export const Briefing = out.object({
  text: out.string,
  omitted: out.array(Omission),
  empty: out.noted(out.boolean, "Nothing is held, claimable, unread or in need of the agent's attention"),
});
export type Briefing = out.Type<typeof Briefing>;
