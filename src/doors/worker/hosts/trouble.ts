export interface Trouble {
  /** `unavailable` and `budget` pass by themselves, `refused` takes a person, and `other` may be the task's own fault. */
  kind: "unavailable" | "refused" | "budget" | "other";
  message: string;
  /** How long the host means to wait. */
  seconds?: number | undefined;
}

/** The key, the bill, the account or the model's name is wrong. */
const REFUSALS = [401, 402, 403, 404];

/** By the HTTP status of the model's API, or else as `otherwise` says. */
export function troubleOf(status: number | null | undefined, message: string, otherwise: Trouble["kind"]): Trouble {
  if (!status) return { kind: otherwise, message };
  if (status === 408 || status === 429 || status >= 500) return { kind: "unavailable", message };
  return { kind: REFUSALS.includes(status) ? "refused" : "other", message };
}
