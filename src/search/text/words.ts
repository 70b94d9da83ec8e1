import { stemOf } from "./english.js";

/** Scripts that put no spaces between words, and Korean, which joins particles to them. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{sc=${script}}`)
  .join("");
// The long-vowel and voicing marks of kana belong to no one script.
const unspaced = `[[${UNSPACED}\\u30fc\\uff70\\u3099\\u309a\\uff9e\\uff9f]&&[\\p{L}\\p{N}\\p{M}]]`;
const anyWord = `(${unspaced}+)|[[\\p{L}\\p{N}]--${unspaced}][[\\p{L}\\p{N}\\p{M}]--${unspaced}]*|\\p{Extended_Pictographic}`;

let wordPattern: RegExp | undefined;
const [SMALL, CAPITAL, BEYOND_ASCII] = [1, 2, 4];
const asciiKinds = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /[a-z0-9]/.test(character) ? SMALL : /[A-Z]/.test(character) ? CAPITAL : 0;
});
const beyondAscii = /[^\0-\x7f]/;

export interface Word {
  /** As it is indexed. */
  text: string;
  /** With only its case and accents folded. */
  spelling: string;
  /** Where it starts and ends in the original. */
  at: number;
  end: number;
  /** In a script without spaces, each character starts a word: a pair with the next one, or itself when last. */
  part: "pair" | "end" | "alone" | undefined;
  /** A second form that also finds it: `--force` for "force", `.ts` in "main.ts", or the first character of a pair. */
  twin: string | undefined;
  /** Whether it was written as its twin, as `--force` is and "main.ts" is not. */
  isMarked: boolean;
  /** The words that a name in camel case is made of, as they are indexed: "get" and "user" for `getUser`. */
  pieces: readonly string[];
}

const NO_PIECES: readonly string[] = [];

/** Visits the words of a text, with case and accents folded and English endings removed, until `visit` gives true. */
export function eachWord(text: string, visit: (word: Word) => unknown): void {
  // No word holds ASCII punctuation or spaces. Most runs between them are ASCII, and are spared the slow pattern.
  for (let at = 0; at < text.length; at++) {
    let end = at;
    let seen = 0;
    for (; end < text.length; end++) {
      const code = text.charCodeAt(end);
      const kind = code < 128 ? (asciiKinds[code] as number) : BEYOND_ASCII;
      if (kind === 0) break;
      seen |= kind;
    }
    if (seen === 0) continue;
    const run = text.slice(at, end);
    if (seen & BEYOND_ASCII) {
      if (wordsBeyondAscii(text, run, at).some((word) => visit(word) === true)) return;
    } else {
      const word = spacedWord(text, seen & CAPITAL ? run.toLowerCase() : run, at, end);
      if (seen & CAPITAL) word.pieces = piecesOf(run);
      if (visit(word) === true) return;
    }
    at = end;
  }
}

export function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  eachWord(text, (word) => words.push(word));
  return words;
}

const hasHump = /\p{Ll}\d*\p{Lu}|\p{Lu}{2}\p{Ll}{2}/u;
/** An acronym, with its plural, or a word. */
const piece = /(?:\p{Lu}{2,}s?(?!\p{Ll})|\p{Lu}?\p{Ll}{2,})\d*/gu;
/** Anything longer is encoded data. */
const LONGEST_NAME = 64;

function piecesOf(written: string): readonly string[] {
  if (written.length > LONGEST_NAME || !hasHump.test(written)) return NO_PIECES;
  return [...new Set(written.match(piece)?.map((found) => stemOf(fold(found))))];
}

const endsName = /^(?:\+\+|#)(?![a-z+#])/i;
const startsName = /(?<![a-z0-9.$-])(?:--?|[.$])$/i;
const latinLetter = /^[a-z]/;

/** Symbols that are part of a name stay with it: `C++`, `C#`, `.env`, `--force`, `$HOME`. */
function spacedWord(text: string, spelling: string, at: number, end: number): Word {
  const word: Word = {
    text: stemOf(spelling),
    spelling,
    at,
    end,
    part: undefined,
    twin: undefined,
    isMarked: false,
    pieces: NO_PIECES,
  };
  const before = at > 0 ? text[at - 1] : "";
  const after = end < text.length ? text[end] : "";
  if ((after === "+" || after === "#") && latinLetter.test(spelling)) {
    const suffix = endsName.exec(text.slice(end, end + 3))?.[0] ?? "";
    // A longer word is more likely a counter in code, or a link's anchor.
    if (suffix && spelling.length === 1) Object.assign(word, { text: spelling + suffix, end: end + suffix.length });
    else if (suffix) Object.assign(word, { twin: spelling + suffix, isMarked: true });
  } else if ((before === "-" || before === "." || before === "$") && latinLetter.test(spelling)) {
    const prefix = startsName.exec(text.slice(Math.max(0, at - 3), at))?.[0];
    word.isMarked = prefix !== undefined;
    if (prefix !== undefined || before === ".") word.twin = (prefix ?? before) + spelling;
  } else if (spelling === "won" && (after === "'" || after === "’")) word.text = spelling;
  return word;
}

function wordsBeyondAscii(text: string, run: string, start: number): Word[] {
  wordPattern ??= new RegExp(anyWord, "gv");
  const words: Word[] = [];
  // Not matchAll, which would copy the pattern for each run.
  for (let found = wordPattern.exec(run); found; found = wordPattern.exec(run)) {
    const folded = fold(found[0]);
    let at = start + found.index;
    if (found[1] === undefined) {
      // Folding turns a few signs into several words, such as ½.
      const pieces = piecesOf(found[0].normalize("NFC"));
      for (const spelling of folded.split(/[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}]+/u)) {
        if (spelling !== "") words.push({ ...spacedWord(text, spelling, at, at + found[0].length), pieces });
      }
      continue;
    }
    const characters = Array.from(folded);
    for (const [index, character] of characters.entries()) {
      const next = characters[index + 1];
      const spelling = character + (next ?? "");
      const part = next ? "pair" : index === 0 ? "alone" : "end";
      const end = at + character.length;
      words.push({
        text: spelling,
        spelling,
        at,
        end,
        part,
        twin: next && character,
        isMarked: false,
        pieces: NO_PIECES,
      });
      at = end;
    }
  }
  return words;
}

const lettersOnly = /^\p{L}{4,24}$/u;

/** Whether a slip in it can be put right. Numbers, names with symbols and short words must be exact. */
export const isSpellable = ({ spelling, part, isMarked }: Word): boolean =>
  !part && !isMarked && lettersOnly.test(spelling);

/** Accents of Latin, Greek and Cyrillic, the optional vowels of Hebrew and Arabic, and variation selectors. */
const optionalMarks = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\u0670|\u0640|[\ufe00-\ufe0f]/g;
const plainLetters: Record<string, string> = { ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe", ς: "σ", ß: "ss", ı: "i" };

export function fold(text: string): string {
  if (!beyondAscii.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").toLowerCase().replace(optionalMarks, "");
  return bare.replace(/[øłđæœςßı]/g, (letter) => plainLetters[letter] as string).normalize("NFC");
}
