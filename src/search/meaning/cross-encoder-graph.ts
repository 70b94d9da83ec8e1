import { FLOAT, INT64, OnnxGraph } from "./onnx-graph.js";

export interface BertConfig {
  num_hidden_layers: number;
  num_attention_heads: number;
  layer_norm_eps: number;
}

interface Tensor {
  shape: number[];
  data: Float32Array;
}

/** A safetensors file is the length of a JSON header, the header, and the tensors' bytes. */
function tensorsIn(file: Buffer): (name: string) => Tensor {
  const start = 8 + Number(file.readBigUInt64LE(0));
  const header = JSON.parse(file.toString("utf8", 8, start));
  return (name) => {
    const { shape, data_offsets } = header[name];
    const bytes = new Uint8Array(file.subarray(start + data_offsets[0], start + data_offsets[1]));
    return { shape, data: new Float32Array(bytes.buffer) };
  };
}

/** Seven bits, because processors without VNNI overflow on sums of full bytes. */
const LARGEST_WEIGHT = 63;

/** Transposed, as small whole numbers, with a scale for each output. */
function quantized({ shape, data }: Tensor) {
  const [outputs, inputs] = shape as [number, number];
  const weights = new Int8Array(data.length);
  const scales = Float32Array.from({ length: outputs }, (_, output) => {
    const row = data.subarray(output * inputs, (output + 1) * inputs);
    const scale = row.reduce((most, weight) => Math.max(most, Math.abs(weight)), 1e-9) / LARGEST_WEIGHT;
    for (const [input, weight] of row.entries()) weights[input * outputs + output] = Math.round(weight / scale);
    return scale;
  });
  return { inputs, outputs, weights, scales };
}

/**
 * A BERT cross-encoder as ONNX, for one pair of texts at a time. It is made from the weights that the model's authors
 * publish, which every mirror of the hub carries; their ONNX exports are each for one kind of processor.
 */
export function crossEncoderGraph(safetensors: Buffer, config: BertConfig): Uint8Array {
  const tensor = tensorsIn(safetensors);
  const graph = new OnnxGraph();
  const stored = (name: string) => {
    const { shape, data } = tensor(name);
    return graph.constant(shape, data);
  };
  const add = (a: string, b: string) => graph.node("Add", [a, b]);
  const normalize = (name: string, value: string) =>
    graph.node("LayerNormalization", [value, stored(`${name}.LayerNorm.weight`), stored(`${name}.LayerNorm.bias`)], {
      epsilon: config.layer_norm_eps,
    });
  const dense = (name: string, value: string) => {
    const { inputs, outputs, weights, scales } = quantized(tensor(`${name}.weight`));
    const matrix = [graph.constant([inputs, outputs], weights), graph.constant([outputs], scales)];
    return graph.node("com.microsoft:DynamicQuantizeMatMul", [value, ...matrix, "", stored(`${name}.bias`)]);
  };
  const exactDense = (name: string, value: string) =>
    graph.node("Gemm", [value, stored(`${name}.weight`), stored(`${name}.bias`)], { transB: 1 });

  const tokens = graph.input("input_ids", INT64);
  const table = (name: string) => stored(`bert.embeddings.${name}_embeddings.weight`);
  const length = graph.node("Shape", [tokens], { start: 1 });
  const places = graph.node("Slice", [table("position"), graph.constant([1], BigInt64Array.of(0n)), length]);
  const sides = graph.node("Gather", [table("token_type"), graph.input("token_type_ids", INT64)]);
  let state = normalize("bert.embeddings", add(add(graph.node("Gather", [table("word"), tokens]), sides), places));

  for (let number = 0; number < config.num_hidden_layers; number++) {
    const layer = `bert.encoder.layer.${number}`;
    const projections = ["query", "key", "value"].map((part) => dense(`${layer}.attention.self.${part}`, state));
    const attended = graph.node("com.microsoft:MultiHeadAttention", projections, {
      num_heads: config.num_attention_heads,
    });
    state = normalize(`${layer}.attention.output`, add(dense(`${layer}.attention.output.dense`, attended), state));
    const inner = graph.node("com.microsoft:Gelu", [dense(`${layer}.intermediate.dense`, state)]);
    state = normalize(`${layer}.output`, add(dense(`${layer}.output.dense`, inner), state));
  }

  const first = graph.node("Gather", [state, graph.constant([], BigInt64Array.of(0n))], { axis: 1 });
  graph.output("logits", FLOAT, exactDense("classifier", graph.node("Tanh", [exactDense("bert.pooler.dense", first)])));
  return graph.toBytes();
}
