/** Forward once, then lanes that travel back over the tape. */

import type { Cell } from "./cells";
import { addProduct, spectralNorm, type Vector } from "./linear";

export type Weights = { weight_ih: Vector; weight_hh: Vector; bias_ih?: Vector };

export type Tape = {
  cell: Cell;
  weight_hh: Vector;
  hidden: number;
  /** The size of z. */
  gates: number;
  /** h before the first step, and after each. */
  outputs: Vector[];
  local: Vector[];
};

export function record(cell: Cell, weights: Weights, inputs: Vector[]): Tape {
  const { weight_ih, weight_hh, bias_ih } = weights;
  const gates = weight_ih.length / inputs[0].length;
  const hidden = weight_hh.length / gates;
  const state = new Float64Array(cell.parts * hidden);
  const outputs = [state.slice(0, hidden)];
  const z = new Float64Array(gates);
  const local = inputs.map((x, k) => {
    if (bias_ih) z.set(bias_ih);
    else z.fill(0);
    addProduct(z, weight_ih, x);
    addProduct(z, weight_hh, outputs[k]);
    const derivatives = cell.step(z, state);
    outputs.push(state.slice(0, hidden));
    return derivatives;
  });
  return { cell, weight_hh, hidden, gates, outputs, local };
}

/** One gradient on its way back in time. */
export class Lane {
  /** The gradient of the state that enters the next step back. */
  gradient: Vector;
  /** After `back(k)`: the total gradient of the state after step k, and that of its z. */
  total: Vector;
  delta: Vector;

  constructor(private tape: Tape) {
    this.gradient = new Float64Array(tape.cell.parts * tape.hidden);
    this.total = this.gradient.slice();
    this.delta = new Float64Array(tape.gates);
  }

  back(k: number): void {
    const { cell, local, weight_hh, hidden, gates } = this.tape;
    const { gradient: total, total: earlier, delta } = this;
    cell.back(local[k], total, delta, earlier);
    for (let j = 0; j < hidden; j++) {
      let sum = earlier[j];
      for (let row = 0; row < gates; row++) sum += delta[row] * weight_hh[row * hidden + j];
      earlier[j] = sum;
    }
    this.total = total;
    this.gradient = earlier;
  }
}

/**
 * log10 ‖∂p_T/∂p_(T−n)‖₂ for n = 0, 1, …, where p is the last part of the state: h, or an LSTM's c.
 * Only a plain RNN's reaches n = T, since nothing says how an initial c would move h.
 */
export function jacobianNorms(tape: Tape): Vector {
  const { hidden, cell, local } = tape;
  const start = (cell.parts - 1) * hidden;
  const lanes = Array.from({ length: hidden }, (_, unit) => {
    const lane = new Lane(tape);
    lane.gradient[start + unit] = 1;
    return lane;
  });
  const matrix = new Float64Array(hidden * hidden);
  const norm = spectralNorm(hidden);
  const norms: number[] = [];
  let exponent = 0;
  const measure = (which: "total" | "gradient") => {
    for (let i = 0; i < hidden; i++) {
      const row = lanes[i][which];
      for (let j = 0; j < hidden; j++) matrix[i * hidden + j] = row[start + j];
    }
    norms.push(Math.log10(norm(matrix)) + exponent * Math.log10(2));
  };

  for (let k = local.length - 1; k >= 0; k--) {
    for (const lane of lanes) lane.back(k);
    measure("total");
    exponent += rescale(lanes);
  }
  if (cell.parts === 1) measure("gradient");
  return Float64Array.from(norms);
}

/** Bring the lanes' largest value back near 1 once it strays. Returns the power of two taken out. */
function rescale(lanes: Lane[]): number {
  let peak = 0;
  for (const { gradient } of lanes) {
    for (let j = 0; j < gradient.length; j++) peak = Math.max(peak, Math.abs(gradient[j]));
  }
  if (peak === 0 || (peak > 1e-9 && peak < 1e9)) return 0;
  const shift = Math.max(Math.floor(Math.log2(peak)), -1022);
  for (const { gradient } of lanes) {
    for (let j = 0; j < gradient.length; j++) gradient[j] *= 2 ** -shift;
  }
  return shift;
}
