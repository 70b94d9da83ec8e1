import { stemmer } from "stemmer";

const list = (text: string) => text.trim().split(/\s+/);

/** Words that say nothing of what a question is about. They are indexed, for phrases. */
export const stopWords = new Set(
  list(`
  a about after again all also am an and any anyone are as at be because been before being between both but by can could
  did do does doing during each few for from had has have having he her here hers herself him himself his how i if in
  into is it its itself just may me might more most much must my myself no nor not of on once only or other our ours
  over own please same shall she should so some such than that the their theirs them then there these they this those
  through to too under until up us very was we were what when where which while who whom whose why will with would you
  your yours`),
);

/** Forms that no rule of endings reaches. Those that are also other words, such as "left" and "saw", are left out. */
const irregular = new Map(
  list(`
  begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught child:children
  choose:chose,chosen come:came draw:drew,drawn drive:drove,driven eat:ate,eaten fall:fell,fallen feel:felt find:found
  fly:flew,flown forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes
  grow:grew,grown hang:hung hide:hid,hidden hold:held index:indices keep:kept know:knew,known lose:lost make:made
  meet:met pay:paid person:people run:ran say:said see:seen sell:sold send:sent show:shown sleep:slept
  speak:spoke,spoken spend:spent steal:stole,stolen take:took,taken teach:taught tell:told think:thought
  throw:threw,thrown understand:understood wake:woke,woken win:won write:wrote,written`).flatMap((line) => {
    const [base, forms] = line.split(":") as [string, string];
    return forms.split(",").map((form) => [form, base] as const);
  }),
);

/** Longer ones are encoded data, which their start tells apart. */
const LONGEST_WORD = 100;

const stems = new Map<string, string>();
const englishWord = /^[a-z]{3,30}$/;

export function stemOf(word: string): string {
  // Most numbers are seen once, and would crowd out the words.
  if (word.charCodeAt(0) < 97) return word.slice(0, LONGEST_WORD);
  let stem = stems.get(word);
  if (stem !== undefined) return stem;
  if (!englishWord.test(word)) return word.length > LONGEST_WORD ? word.slice(0, LONGEST_WORD) : word;
  if (stems.size >= 100_000) stems.clear();
  // A copy, because a slice would keep the whole of its text in memory.
  const own = Buffer.from(word).toString();
  stem = stemmer(irregular.get(own) ?? own);
  stems.set(own, stem);
  return stem;
}
