import { stemmer } from "stemmer";

/** Scripts that put no spaces between words, and Korean, which joins particles to them. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{sc=${script}}`)
  .join("");
// The long-vowel and voicing marks of kana belong to no one script.
const unspaced = `[[${UNSPACED}\\u30fc\\uff70\\u3099\\u309a\\uff9e\\uff9f]&&[\\p{L}\\p{N}\\p{M}]]`;
const anyWord = `(${unspaced}+)|[[\\p{L}\\p{N}]--${unspaced}][[\\p{L}\\p{N}\\p{M}]--${unspaced}]*|\\p{Extended_Pictographic}`;

let wordPattern: RegExp | undefined;
/** No word holds ASCII punctuation or spaces. Most runs between them are ASCII, and are spared the slow pattern. */
const anyRun = /[a-zA-Z0-9\x80-\uffff]+/g;
const beyondAscii = /[^\0-\x7f]/;

/** Longer ones are encoded data, which their start tells apart. */
const LONGEST_WORD = 100;

export interface Word {
  /** As it is indexed. */
  text: string;
  /** Where it starts in the original. */
  at: number;
  /** In a script without spaces, each character starts a word: a pair with the next one, or itself when last. */
  part?: "pair" | "end" | "alone";
}

/** The words of a text, with case and accents folded and English endings removed. */
export function* wordsOf(text: string): Generator<Word> {
  for (const { 0: run, index: at } of text.matchAll(anyRun)) {
    if (beyondAscii.test(run)) yield* wordsBeyondAscii(run, at);
    else yield { text: stemOf(run.toLowerCase()), at };
  }
}

function wordsBeyondAscii(run: string, start: number): Word[] {
  wordPattern ??= new RegExp(anyWord, "gv");
  const words: Word[] = [];
  // Not matchAll, which would copy the pattern for each run.
  for (let found = wordPattern.exec(run); found; found = wordPattern.exec(run)) {
    const folded = fold(found[0]);
    let at = start + found.index;
    if (found[1] === undefined) {
      // Folding turns a few signs into several words, such as ½.
      for (const piece of folded.split(/[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}]+/u)) {
        if (piece !== "") words.push({ text: stemOf(piece), at });
      }
      continue;
    }
    const characters = Array.from(folded);
    for (const [index, character] of characters.entries()) {
      const next = characters[index + 1];
      words.push({ text: character + (next ?? ""), at, part: next ? "pair" : index === 0 ? "alone" : "end" });
      at += character.length;
    }
  }
  return words;
}

/** The same words as `wordsOf` gives, between spaces. */
export function indexedText(text: string): string {
  if (!beyondAscii.test(text)) return (text.toLowerCase().match(anyRun) ?? []).map(stemOf).join(" ");
  const words: string[] = [];
  for (const run of text.match(anyRun) ?? []) {
    if (!beyondAscii.test(run)) words.push(stemOf(run.toLowerCase()));
    else for (const word of wordsBeyondAscii(run, 0)) words.push(word.text);
  }
  return words.join(" ");
}

/** Accents of Latin, Greek and Cyrillic, the optional vowels of Hebrew and Arabic, and variation selectors. */
const optionalMarks = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\u0670|\u0640|[\ufe00-\ufe0f]/g;
const plainLetters: Record<string, string> = { ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe", ς: "σ", ß: "ss", ı: "i" };

export function fold(text: string): string {
  if (!beyondAscii.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").toLowerCase().replace(optionalMarks, "");
  return bare.replace(/[øłđæœςßı]/g, (letter) => plainLetters[letter] as string).normalize("NFC");
}

const stems = new Map<string, string>();
const englishWord = /^[a-z]{3,30}$/;

function stemOf(word: string): string {
  if (!englishWord.test(word)) return word.length > LONGEST_WORD ? word.slice(0, LONGEST_WORD).toWellFormed() : word;
  let stem = stems.get(word);
  if (stem === undefined) {
    if (stems.size >= 50_000) stems.clear();
    // A copy, because a slice would keep the whole of its text in memory.
    const own = Buffer.from(word).toString();
    stem = stemmer(own);
    stems.set(own, stem);
  }
  return stem;
}
