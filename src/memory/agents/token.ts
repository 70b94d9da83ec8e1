import * as out from "../../schemas/output.js";
import { accessLevels } from "../calls/call.js";

/** `id` names the token in lists, and is no secret. */
export const Token = out.object({
  id: out.string,
  agent: out.string,
  access: out.literal(...accessLevels),
  created_at: out.time,
});
export type Token = out.Type<typeof Token>;
