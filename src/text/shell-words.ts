import { replaceInvisible } from "./invisible.js";

const octal = (character: string) =>
  [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");

/** One word for a POSIX shell, which is also safe to show: it holds no live control character. */
export function shellWord(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  const quoted = `'${word.replaceAll("'", "'\\''")}'`;
  return replaceInvisible(quoted, (character) => `'$'${octal(character)}''`);
}

export const shellWords = (words: readonly string[]): string => words.map(shellWord).join(" ");
