import { isObject } from "../../json/value.js";
import * as out from "../../schemas/output.js";

export const Retirement = out.object(
  {
    reason: out.string,
    superseded_by: out.nullable(out.string),
    author: out.noted(out.string, "Who wrote the finding"),
    agent_id: out.noted(out.string, "Who retired it"),
    timestamp: out.time,
  },
  "Retirement",
);
export type Retirement = out.Type<typeof Retirement>;

/** A writer may have given a finding a field of this name for a purpose of its own. */
export function retirementOf({ retirement }: Record<string, unknown>): Retirement | undefined {
  const isOurs =
    isObject(retirement) &&
    ["reason", "author", "agent_id", "timestamp"].every((field) => typeof retirement[field] === "string") &&
    (retirement.superseded_by === null || typeof retirement.superseded_by === "string");
  return isOurs ? (retirement as Retirement) : undefined;
}
