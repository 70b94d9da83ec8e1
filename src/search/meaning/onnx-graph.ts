import { bytesOf } from "../postings/stored-segment.js";

type Bytes = Uint8Array;

/** Element types, as onnx.proto numbers them. */
export const FLOAT = 1;
export const INT64 = 7;
const INT8 = 3;

function varint(value: number): Bytes {
  const bytes: number[] = [];
  let rest = value;
  for (; rest > 127; rest = Math.floor(rest / 128)) bytes.push((rest % 128) + 128);
  return Uint8Array.of(...bytes, rest);
}

/** One field of a protocol buffer: a whole number, a text, or a message made of further fields. */
function field(number: number, value: number | string | Bytes[]): Bytes {
  if (typeof value === "number") return Buffer.concat([varint(number * 8), varint(value)]);
  const body = typeof value === "string" ? Buffer.from(value) : Buffer.concat(value);
  return Buffer.concat([varint(number * 8 + 2), varint(body.length), body]);
}

/** Builds an ONNX file. Each method that makes a value returns its name. Field numbers are those of onnx.proto. */
export class OnnxGraph {
  private readonly fields: Bytes[] = [field(2, "graph")];

  input(name: string, type: number): string {
    this.fields.push(field(11, [field(1, name), field(2, [field(1, [field(1, type)])])]));
    return name;
  }

  output(name: string, type: number, value: string): void {
    this.fields.push(field(1, [field(1, value), field(2, name), field(4, "Identity")]));
    this.fields.push(field(12, [field(1, name), field(2, [field(1, [field(1, type)])])]));
  }

  constant(shape: number[], data: Float32Array | Int8Array | BigInt64Array): string {
    const name = this.newName();
    const type = data instanceof Float32Array ? FLOAT : data instanceof Int8Array ? INT8 : INT64;
    const sizes = shape.map((size) => field(1, size));
    this.fields.push(field(5, [...sizes, field(2, type), field(8, name), field(9, [bytesOf(data)])]));
    return name;
  }

  /** `operator` may start with its domain, as in "com.microsoft:Gelu". */
  node(operator: string, inputs: string[], attributes: Record<string, number> = {}): string {
    const name = this.newName();
    const [type, domain = ""] = operator.split(":").reverse() as [string, string?];
    const settings = Object.entries(attributes).map(([attribute, value]) => {
      const typed = Number.isInteger(value)
        ? [field(3, value), field(20, 2)]
        : [varint(2 * 8 + 5), bytesOf(Float32Array.of(value)), field(20, 1)];
      return field(5, [field(1, attribute), ...typed]);
    });
    const sources = inputs.map((input) => field(1, input));
    this.fields.push(field(1, [...sources, field(2, name), field(4, type), ...settings, field(7, domain)]));
    return name;
  }

  toBytes(): Bytes {
    const operatorSet = (domain: string, version: number) => field(8, [field(1, domain), field(2, version)]);
    return Buffer.concat([field(1, 8), field(7, this.fields), operatorSet("", 17), operatorSet("com.microsoft", 1)]);
  }

  private newName(): string {
    return `v${this.fields.length}`;
  }
}
