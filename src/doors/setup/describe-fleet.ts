import type { Settings } from "../../config/settings.js";
import { shellWords } from "../../text/shell-words.js";
import { hosts } from "../worker/hosts/list.js";

/** Paragraphs that say who works, what each may do, and what stands between their work and the landing branch. */
export function describeFleet({ workers = {}, reviewBy = {}, land, budget }: Settings): string[] {
  const lines = Object.entries(workers).flatMap(([role, { host, command = [], args = [], count = 1 }]) => {
    const reviewers = [reviewBy[role] ?? []].flat().join(", then ");
    const what = host ? hosts[host].title : shellWords(command);
    const heading = `${role}: ${count} of ${what}${reviewers && `, reviewed by ${reviewers}`}`;
    return args.length > 0 ? [heading, `  may use: ${shellWords(args)}`] : [heading];
  });
  const check = land?.check
    ? `Work lands once this passes: ${shellWords(land.check)}`
    : 'No test command was found, so work lands untested. Add "land": {"check": [...]}, and allow it in each args.';
  const tokens = `The fleet pauses for the day after ${budget?.tokensPerDay?.toLocaleString("en")} tokens.`;
  const lands = Object.values(workers).some(({ worktree }) => worktree);
  return [lines.join("\n"), lands ? `${check}\n${tokens}` : tokens];
}
