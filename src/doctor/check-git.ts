import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ignore from "ignore";
import { checkoutOf, commonFolderOf, textOf } from "../config/git-checkout.js";
import { IGNORED, realPathOf } from "../storage/local/store-folder.js";
import { STORE_FILES } from "../storage/location.js";
import { shellWord, shellWords } from "../text/shell-words.js";
import type { CheckContext, Finding } from "./finding.js";

const inGitForm = (from: string, to: string) => relative(from, to).split(sep).join("/");

/** It reads git's files and starts no program, as the OpenClaw plugin may not. */
export async function checkGit({ call }: CheckContext): Promise<Finding[]> {
  const { location } = call.engine.store;
  if (location.backend === "postgres") return [];
  const folder = realPathOf(location.path);
  const checkout = checkoutOf(folder);
  if (!checkout || !existsSync(join(checkout.gitFolder, "HEAD"))) return [];
  const { root, gitFolder } = checkout;
  const file = join(folder, STORE_FILES[location.backend]);

  const isTracked = isInIndex(join(gitFolder, "index"), inGitForm(root, file));
  const rules = [[root, join(commonFolderOf(checkout), "info/exclude")]];
  for (let at = folder; at.length >= root.length && at !== dirname(at); at = dirname(at)) {
    rules.push([at, join(at, ".gitignore")]);
  }
  const isIgnored = rules.some(([at = "", name = ""]) => ignore().add(textOf(name)).ignores(inGitForm(at, file)));
  if (isIgnored && !isTracked) return [];

  const message = `Git ${isTracked ? "tracks" : "does not ignore"} ${file}. A commit would publish everyone's mail, and a checkout or reset would take the store back in time.`;
  const ignoring = `${shellWords(["printf", "%s\\n", "", ...IGNORED])} >> ${shellWord(join(folder, ".gitignore"))}`;
  const names = IGNORED.map((rule) => rule.slice(1));
  const untracking = shellWords(["git", "-C", folder, "rm", "-qf", "--cached", "--ignore-unmatch", ...names]);
  const fix = isTracked ? `${ignoring} && ${untracking}` : ignoring;
  return [{ severity: isTracked ? "problem" : "advice", check: "setup", message, fix }];
}

/** An entry's path follows a byte of its length, and ends with a NUL. */
function isInIndex(index: string, path: string): boolean {
  const bytes = Buffer.from(`-${path}\0`);
  bytes[0] = bytes.length - 2;
  return existsSync(index) && readFileSync(index).includes(bytes);
}
