/** Undoes `bpttwidgets.widgets.wire.pack`. Bytes come as a view from a kernel, as base64 in HTML. */

type Packed = { dtype: "float32" | "float64"; bytes: DataView | string };

const unpacked = new WeakMap<object, unknown>();

function toArray({ dtype, bytes }: Packed): Float64Array {
  // A view may start anywhere in its buffer, so it is copied to where floats are aligned.
  const { buffer } =
    typeof bytes === "string"
      ? Uint8Array.from(atob(bytes), (character) => character.charCodeAt(0))
      : new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength).slice();
  return dtype === "float64"
    ? new Float64Array(buffer)
    : new Float64Array(new Float32Array(buffer));
}

/** The same tree with every tensor as a flat array. The same input gives the same object. */
export function unpack<T>(value: unknown): T {
  if (typeof value !== "object" || value === null) return value as T;
  if (!unpacked.has(value)) unpacked.set(value, convert(value));
  return unpacked.get(value) as T;
}

function convert(value: object): unknown {
  if (Array.isArray(value)) return value.map(unpack);
  if ("bytes" in value) return toArray(value as Packed);
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [key, unpack(entry)]));
}
