import type { Git } from "./git.js";

const DIFF = ["diff-tree", "-r", "--text", "--find-renames"];

/**
 * The files to which `to` adds conflict markers. One that must hold such lines says so as it does for git itself,
 * with a longer `conflict-marker-size` in .gitattributes.
 */
export async function filesWithMarkers(git: Git, from: string, to: string): Promise<string[]> {
  const suspects = await git.list([...DIFF, "-z", "--name-only", "--diff-filter=d", "-G^(<<<<<<<|>>>>>>>)", from, to]);
  const files: string[] = [];
  for (const file of suspects) {
    const [, , size] = await git.list(["check-attr", "-z", "conflict-marker-size", "--", file]);
    const length = Number(size) || 7;
    const patch = await git.run([...DIFF, "--unified=0", from, to, "--", file]);
    if (new RegExp(`^\\+(<{${length}}|>{${length}})( |$)`, "m").test(patch)) files.push(file);
  }
  return files;
}
