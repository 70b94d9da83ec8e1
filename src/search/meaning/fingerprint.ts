import { compact, dot, unit } from "./vector-set.js";

/** A server can change the model behind a name. What it makes of a fixed text shows that. */
export const SAMPLE_TEXT = "Which shelf holds the old maps?";

/** One model's vectors vary a little from call to call. */
const SAME_MODEL = 0.98;

/** A model's name with its vector for the sample text, or the `known` fingerprint if that is of the same model. */
export function fingerprint(name: string, sample: Float32Array, known: string): string {
  const start = `${name} `;
  if (known.startsWith(start)) {
    const before = new Int8Array(Buffer.from(known.slice(start.length), "base64"));
    if (dot(unit(before), unit(sample)) >= SAME_MODEL) return known;
  }
  return start + Buffer.from(compact(sample)).toString("base64");
}
