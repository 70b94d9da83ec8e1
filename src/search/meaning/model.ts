import type { CallOptions } from "../../memory/calls/call.js";

export interface Loading extends CallOptions {
  /** For a caller that never waits for a download, nor long for a server. */
  inHaste?: boolean | undefined;
  /** The texts are a caller's question, and not stored ones. */
  isQuestion?: boolean | undefined;
}

/** Turns texts into vectors that are near when the texts mean the same. */
export interface Embedder {
  readonly id: string;
  /** Whether its vectors can change while its id stays. */
  readonly mayChange?: boolean;
  embed(texts: string[], options: Loading): Promise<Float32Array[]>;
}

/** Reads a question beside each passage, and gives the log odds that the passage answers it. */
export type Reranker = (question: string, passages: string[], options: Loading) => Promise<number[]>;
