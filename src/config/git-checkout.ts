import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";

/** Found from git's own files, since running git would slow every command. */
export interface Checkout {
  root: string;
  /** Git's folder for this checkout, which has its index. */
  gitFolder: string;
}

export function checkoutOf(folder: string): Checkout | undefined {
  for (let root = folder; ; root = dirname(root)) {
    const dotGit = join(root, ".git");
    if (existsSync(dotGit)) {
      const named = statSync(dotGit).isFile() ? /^gitdir: (.+)/.exec(textOf(dotGit))?.[1] : undefined;
      return { root, gitFolder: named ? resolve(root, named) : dotGit };
    }
    if (root === dirname(root)) return undefined;
  }
}

/** Git's folder that all the worktrees of a repository share. */
export const commonFolderOf = ({ gitFolder }: Checkout): string =>
  resolve(gitFolder, textOf(join(gitFolder, "commondir")).trim());

/** For a folder in a linked worktree, the same folder in the main checkout, where it may not exist. */
export function inMainCheckout(folder: string): string {
  const checkout = checkoutOf(folder);
  const common = checkout && commonFolderOf(checkout);
  if (!common || common === checkout.gitFolder) return folder;
  const main = mainRootOf(common);
  return main ? join(main, relative(checkout.root, folder)) : folder;
}

function mainRootOf(common: string): string | undefined {
  if (basename(common) === ".git") return dirname(common);
  const config = textOf(join(common, "config"));
  // A submodule's says where it is checked out. A bare repository has only itself for its worktrees to share.
  const named = /^\s*worktree\s*=\s*(.+)/m.exec(config)?.[1];
  if (named) return resolve(common, named.trim());
  return /^\s*bare\s*=\s*true/m.test(config) ? common : undefined;
}

export function textOf(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
