// What setup adds to a config. It is pure, and never changes a setting that is there.
import type { LandSettings, WorkerSettings } from "../../config/fleet-settings.js";
import type { Settings } from "../../config/settings.js";
import { shellWords } from "../../text/shell-words.js";
import { type HostName, hosts } from "../worker/hosts/list.js";

const TOKENS_PER_DAY = 20_000_000;
/** To see a change. The fleet does the committing. */
const READING_GIT = ["git status", "git diff", "git log", "git show"];

export type Addition = [path: string[], value: unknown];

/** `found` has at least one host, unless the config has workers. */
export function planFleet(settings: Settings, found: readonly HostName[], detected: LandSettings): Addition[] {
  const additions: Addition[] = [];
  const land = { ...detected, ...settings.land };
  const tests = land.check ? [shellWords(land.check)] : [];
  const argsFor = (name: HostName, edit: boolean) => {
    const host = hosts[name];
    return host.allow({ edit, commands: host.readsGitUnasked ? tests : [...tests, ...READING_GIT] });
  };
  let workers = settings.workers ?? {};

  if (Object.keys(workers).length > 0) {
    const reviewers = Object.values(settings.reviewBy ?? {}).flat();
    for (const [role, { host, args }] of Object.entries(workers)) {
      if (host && !args) additions.push([["workers", role, "args"], argsFor(host, !reviewers.includes(role))]);
    }
  } else {
    const [builder, auditor = builder, ...others] = found as [HostName, ...HostName[]];
    const worker = (host: HostName, edit: boolean, count?: number): WorkerSettings => ({
      ...{ host, ...(count && { count }), worktree: true },
      args: argsFor(host, edit),
    });
    // Roles of their own, so that a host which is installed but signed out is handed nothing.
    const builders = {
      builder: worker(builder, true, 2),
      ...Object.fromEntries(others.map((host) => [`${host}-builder`, worker(host, true)])),
    };
    workers = { ...builders, auditor: worker(auditor, false) };
    additions.push([["workers"], workers]);
    for (const role of Object.keys(builders)) {
      if (settings.reviewBy?.[role] === undefined) additions.push([["reviewBy", role], "auditor"]);
    }
  }

  if (Object.values(workers).some(({ worktree }) => worktree)) {
    for (const step of ["prepare", "check"] as const) {
      if (detected[step] && !settings.land?.[step]) additions.push([["land", step], detected[step]]);
    }
  }
  if (settings.budget?.tokensPerDay === undefined) additions.push([["budget", "tokensPerDay"], TOKENS_PER_DAY]);
  return additions;
}
