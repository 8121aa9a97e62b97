/** One step of forward mode as a worksheet of matrices, each entry knowing where it came from. */

import type { Vector } from "../../math/linear";
import type { SensitivitySettings } from "../traits";

type Tensors = Record<string, Vector>;
/** In `steps`, each tensor has a first axis for t. */
export type SensitivityAnswer = { weights: Tensors; steps: Tensors; backward: Tensors };

export type Entry = { matrix: Matrix; row: number; column: number };

/** A tensor of any rank, with all axes but the first laid side by side. */
export type Matrix = {
  /** An underscore makes the next character a subscript. */
  name: string;
  shape: number[];
  style: string;
  values: ArrayLike<number>;
  /** The entry is the sum of these products. */
  sources?(row: number, column: number): Entry[][];
};

/** Matrices, and the signs between them. */
export type Line = { title: string; long?: boolean; parts: (Matrix | string)[] };

export const columnsOf = ({ shape }: Matrix) => shape.slice(1).reduce((a, b) => a * b, 1);
export const numberAt = ({ matrix, row, column }: Entry) =>
  matrix.values[row * columnsOf(matrix) + column];

const at = (matrix: Matrix, row: number, column: number): Entry => ({ matrix, row, column });
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);
const product = (left: Matrix, right: Matrix) => (row: number, column: number) =>
  upTo(right.shape[0]).map((k) => [at(left, row, k), at(right, k, column)]);

function diagonal(name: string, values: ArrayLike<number>): Matrix {
  const n = values.length;
  const entries = upTo(n * n).map((i) => (i % (n + 1) ? 0 : values[i % n]));
  return { name, shape: [n, n], style: "", values: entries };
}

export function sheetOf(
  { parameter: p, step: t }: SensitivitySettings,
  answer: SensitivityAnswer,
): Line[] {
  const { weights, steps, backward } = answer;
  const [d, m] = [weights.b.length, weights.c.length];
  const count = steps.loss.length;
  /** A tensor of step `when`, which is zero before the first. */
  const get = (key: string, when = t) => {
    const size = steps[key].length / count;
    return when ? steps[key].subarray((when - 1) * size, when * size) : new Float64Array(size);
  };
  const make = (
    name: string,
    shape: number[],
    style: string,
    values: ArrayLike<number>,
    sources?: Matrix["sources"],
  ): Matrix => ({ name, shape, style, values, sources });

  const recurrent = p !== "V" && p !== "c";
  const rows = recurrent ? d : m;
  const [readName, readValues] = {
    U: [`x_${t}ᵀ`, get("x")] as const,
    W: [`h_${t - 1}ᵀ`, get("h", t - 1)] as const,
    V: [`h_${t}ᵀ`, get("h")] as const,
    b: ["1", [1]] as const,
    c: ["1", [1]] as const,
  }[p];
  const n = readValues.length;
  const own = n > 1 ? [rows, n] : [rows];

  const identity = diagonal("I", Array(rows).fill(1));
  const read = make(readName, [1, n], "", readValues);
  const immediate = make(
    recurrent ? "immediate" : `∂o_${t}/∂${p}`,
    [rows, ...own],
    "carried",
    get(recurrent ? `immediate_${p}` : `do_d${p}`),
    (row, column) => [[at(identity, row, Math.floor(column / n)), at(read, 0, column % n)]],
  );
  const delta2 = make("δ⁽²⁾", [m, m], "measured", get("delta2"));
  const lines: Line[] = [
    { title: `this step’s use of ${p}`, parts: [identity, "⊗", read, "=", immediate] },
  ];

  let [signal, derivative] = [delta2, immediate];
  if (recurrent) {
    const [W, V] = [make("W", [d, d], "theory", weights.W), make("V", [m, d], "theory", weights.V)];
    const slope = diagonal("diag f′", get("slope"));
    const before = make(`∂h_${t - 1}/∂${p}`, immediate.shape, "carried", get(`dh_d${p}`, t - 1));
    derivative = make(
      { U: "ω_2", W: "ω_1", b: "ω_b" }[p],
      immediate.shape,
      "carried",
      get(`omega_${p}`),
      (row, column) => [[at(immediate, row, column)], ...product(W, before)(row, column)],
    );
    const after = make(
      `∂h_${t}/∂${p}`,
      immediate.shape,
      "carried",
      get(`dh_d${p}`),
      (row, column) => [product(slope, derivative)(row, column)[row]],
    );
    signal = make("δ⁽¹⁾", [m, d], "measured", get("delta1"), (row, column) => [
      [at(delta2, row, row), at(V, row, column), at(slope, column, column)],
    ]);
    lines.push(
      { title: "plus all earlier uses", long: true, parts: ["+", W, "·", before, "=", derivative] },
      { title: "carried to the next step", parts: [slope, "·", derivative.name, "=", after] },
      { title: "the error signal", parts: [delta2, "·", V, "·", "diag f′", "=", signal] },
    );
  }

  const gradient = make(
    `∂L_${t}/∂${p}`,
    [m, ...own],
    "measured",
    get(`dL_d${p}`),
    product(signal, derivative),
  );
  const slabs = upTo(m).map((slab) =>
    make(
      `row ${slab + 1}`,
      own,
      "measured",
      get(`dL_d${p}`).subarray(slab * rows * n, (slab + 1) * rows * n),
      (row, column) => [[at(gradient, slab, row * n + column)]],
    ),
  );
  const earlier = make("so far", own, "measured", get(`total_${p}`, t - 1));
  const total = make("total", own, "measured", get(`total_${p}`), (row, column) =>
    [earlier, ...slabs].map((part) => [at(part, row, column)]),
  );
  const check = make("backward", own, "contrast", backward[p]);
  lines.push(
    {
      title: "this loss’s gradient",
      parts: [recurrent ? signal.name : signal, "·", derivative.name, "=", gradient],
    },
    {
      title: `each row reshaped like ${p}, and summed`,
      long: true,
      parts: [
        earlier,
        ...slabs.flatMap((slab) => ["+", slab]),
        "=",
        total,
        t === count ? "=" : "⋯",
        check,
      ],
    },
  );
  return lines;
}

/** Every entry that `entry` was made from, with the number of operations between them. */
export function ancestry(entry: Entry, depth = 0, found = new Map<string, number>()) {
  const key = keyOf(entry);
  if (depth < (found.get(key) ?? Infinity)) found.set(key, depth);
  for (const factors of entry.matrix.sources?.(entry.row, entry.column) ?? []) {
    // A product with a zero in it explains a zero, and adds nothing to anything else.
    if (depth && factors.some((factor) => numberAt(factor) === 0)) continue;
    for (const factor of factors) ancestry(factor, depth + 1, found);
  }
  return found;
}

export const keyOf = ({ matrix, row, column }: Entry) => `${matrix.name} ${row} ${column}`;
