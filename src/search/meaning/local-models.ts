import { existsSync } from "node:fs";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { MemorySyncError, messageOf } from "../../errors.js";
import { userCacheFolder } from "../cache-file.js";
import { crossEncoderGraph } from "./cross-encoder-graph.js";
import { download } from "./download.js";
import type { Embedder, Loading, Reranker } from "./model.js";

interface HubModel {
  name: string;
  revision: string;
  /** The size and SHA-256 of each. */
  files: Record<string, [number, string]>;
}

const EMBEDDING_MODEL: HubModel = {
  name: "Xenova/all-MiniLM-L6-v2",
  revision: "751bff37182d3f1213fa05d7196b954e230abad9",
  files: {
    "config.json": [650, "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7"],
    "tokenizer.json": [711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"],
    "tokenizer_config.json": [366, "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3"],
    "onnx/model_quantized.onnx": [22_972_370, "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"],
  },
};

const WEIGHTS = "model.safetensors";
const CROSS_ENCODER: HubModel = {
  name: "cross-encoder/ms-marco-MiniLM-L6-v2",
  revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
  files: {
    "config.json": [794, "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc"],
    "tokenizer.json": [711_396, "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"],
    "tokenizer_config.json": [1330, "a5c2e5a7b1a29a0702cd28c08a399b5ecc110c263009d17f7e3b415f25905fd8"],
    [WEIGHTS]: [90_870_598, "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"],
  },
};

const PACKAGE = "@huggingface/transformers";

type Output = { data: Float32Array };
type Loader<Loaded> = { from_pretrained(folder: string, options: object): Promise<Loaded> };

/** What this program uses of the package, whose own types are not installed. */
interface Transformers {
  pipeline(task: string, folder: string, options: object): Promise<(text: string, options: object) => Promise<Output>>;
  AutoTokenizer: Loader<(text: string, options: object) => object>;
  AutoModelForSequenceClassification: Loader<(inputs: object) => Promise<{ logits: Output }>>;
}

function loadPackage(): Transformers {
  try {
    return createRequire(import.meta.url)(PACKAGE);
  } catch (error) {
    const [reason] = messageOf(error).split("\n");
    const trouble = reason?.includes(`'${PACKAGE}'`) ? "is not installed" : `could not be loaded (${reason})`;
    const message = `The local model needs ${PACKAGE}, which ${trouble}. Where memory-sync is installed, run: npm install --ignore-scripts ${PACKAGE}@4 (with -g if it is global).`;
    throw new MemorySyncError("unavailable", message);
  }
}

// Agents' own programs need the other cores.
const intraOpNumThreads = Math.max(1, Math.min(4, Math.floor(availableParallelism() / 2)));
const fromDisk = { local_files_only: true, session_options: { intraOpNumThreads } };

const folderOf = ({ name, revision }: HubModel) => join(userCacheFolder(), "models", name, revision);

async function fetchModel(model: HubModel, options: Loading): Promise<void> {
  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  for (const [file, [bytes, sha256]] of Object.entries(model.files)) {
    const path = join(folderOf(model), file);
    if (options.inHaste && !existsSync(path))
      throw new MemorySyncError("unavailable", "The model is not downloaded yet.");
    const url = `${hub}/${model.name}/resolve/${model.revision}/${file}`;
    await download({ url, bytes, sha256 }, path, `download ${model.name}`, options);
  }
}

/** Loads a model once for the whole process. Each caller downloads for itself, so that it sees the progress and can stop. */
function lazyModel<Loaded>(
  model: HubModel,
  prepare: (options: Loading) => Promise<void>,
  load: (transformers: Transformers, folder: string) => Promise<Loaded>,
) {
  let loading: Promise<Loaded> | undefined;
  return async (options: Loading): Promise<Loaded> => {
    if (loading) return loading;
    const transformers = loadPackage();
    await prepare(options);
    loading ??= load(transformers, folderOf(model)).catch((error) => {
      loading = undefined;
      const message = `The model in ${folderOf(model)} could not be loaded (${messageOf(error)}). Delete that folder to have it downloaded again.`;
      throw new MemorySyncError("unavailable", message);
    });
    return loading;
  };
}

const embedding = lazyModel(
  EMBEDDING_MODEL,
  (options) => fetchModel(EMBEDDING_MODEL, options),
  ({ pipeline }, folder) => pipeline("feature-extraction", folder, { ...fromDisk, dtype: "q8" }),
);

async function buildCrossEncoder(options: Loading): Promise<void> {
  const inFolder = (file: string) => join(folderOf(CROSS_ENCODER), file);
  const graph = inFolder("model.onnx");
  if (existsSync(graph)) return;
  await fetchModel(CROSS_ENCODER, options);
  const config = JSON.parse(await readFile(inFolder("config.json"), "utf8"));
  const draft = `${graph}.${crypto.randomUUID()}`;
  try {
    await writeFile(draft, crossEncoderGraph(await readFile(inFolder(WEIGHTS)), config), { flush: true });
    await rename(draft, graph);
  } finally {
    await rm(draft, { force: true });
  }
}

const crossEncoder = lazyModel(CROSS_ENCODER, buildCrossEncoder, (transformers, folder) =>
  Promise.all([
    transformers.AutoTokenizer.from_pretrained(folder, fromDisk),
    transformers.AutoModelForSequenceClassification.from_pretrained(folder, {
      ...fromDisk,
      dtype: "fp32",
      subfolder: "",
    }),
  ]),
);

/** One text at a time: with whole-number weights, a text's result would otherwise depend on its batch. */
async function eachInTurn<Result>(texts: string[], { signal }: Loading, run: (text: string) => Promise<Result>) {
  const results: Result[] = [];
  for (const text of texts) {
    signal?.throwIfAborted();
    results.push(await run(text));
  }
  return results;
}

export const localEmbedder: Embedder = {
  id: `${EMBEDDING_MODEL.name} ${EMBEDDING_MODEL.revision}`,
  async embed(texts, options) {
    const extract = await embedding(options);
    return eachInTurn(texts, options, async (text) => (await extract(text, { pooling: "mean" })).data);
  },
};

export const localReranker: Reranker = async (question, passages, options) => {
  const [tokenize, classify] = await crossEncoder(options);
  return eachInTurn(passages, options, async (passage) => {
    const { logits } = await classify(tokenize(question, { text_pair: passage, truncation: true }));
    return logits.data[0] as number;
  });
};
