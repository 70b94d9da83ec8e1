import { parseJson } from "../../json/parse.js";
import { isObject } from "../../json/value.js";
import { typingOf } from "../../memory/record-types/typed-value.js";
import { envelopeTypeOf } from "../../schemas/check-record.js";
import type { ResearchFinding } from "../../schemas/records.js";
import type { Entry } from "../../storage/backend.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import { type Retirement, retirementOf } from "./retirement.js";

/** `finding.share` writes here, under keys in order of time. */
export const SHARED_FINDINGS = "findings/";

/** What a finding says. Two that say the same are copies, whatever their confidence and sources. */
export type Statement = Pick<ResearchFinding, "topic" | "summary">;

/** In flags and names from code, case is meaning: `-v` is not `-V`, nor `userId` `userID`. */
const isCode = (word: string) => /^[`"'(]*--?\p{L}|\p{Ll}\p{Lu}/u.test(word);

/** A longer text is a document, which nobody types again. Going through its words would slow every search that finds it. */
const LONGEST_RETYPED = 20_000;

function plain(text: string): string {
  if (text.length > LONGEST_RETYPED) return text.trim();
  const words = text.normalize("NFC").trim().replace(/\.$/, "").split(/\s+/);
  return words.map((word) => (word === word.toLowerCase() || isCode(word) ? word : word.toLowerCase())).join(" ");
}

export const statementOf = ({ topic, summary }: Statement): string => JSON.stringify([plain(topic), plain(summary)]);

const statementKeys = new KeySpace("statement");

/** The entry under this key holds a `StatementEntry`. Reading it is what lets only one of two racing copies in. */
export const statementKey = (finding: Statement): string => statementKeys.key(keyPart(statementOf(finding)));

export interface StatementEntry {
  key: string;
  retired?: true;
}

export interface StoredFinding {
  entry: Entry;
  /** The whole value, and the finding within it, which is the same object unless there is an envelope. */
  value: Record<string, unknown>;
  finding: ResearchFinding & Record<string, unknown>;
  retirement: Retirement | undefined;
}

/** Undefined if the entry is absent or holds something else. */
export function storedFinding(entry: Entry | undefined): StoredFinding | undefined {
  if (!entry) return undefined;
  const value = parseJson(entry.value);
  const envelopeType = envelopeTypeOf(value);
  if (!isObject(value) || (typingOf(entry.type).schema ?? envelopeType) !== "research_finding") return undefined;
  const data = envelopeType === "research_finding" && isObject(value.data) ? value.data : value;
  if (typeof data.topic !== "string" || typeof data.summary !== "string") return undefined;
  return { entry, value, finding: data as StoredFinding["finding"], retirement: retirementOf(data) };
}
