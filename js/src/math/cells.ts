/** The engine's cells, for one sequence. Each derivative stands beside its forward rule. */

import type { Vector } from "./linear";

export interface Cell {
  /** The state is this many parts of H values: h, then c. */
  parts: number;
  /** Advance `state` in place, given z = U x + W h + b. Returns the step's local derivatives. */
  step(z: Vector, state: Vector): Vector;
  /**
   * Take the state's gradient back through a step. Writes the gradient of z to `delta`, and what
   * reaches the previous state without passing through W to `earlier`. Afterwards `gradient` also
   * counts the paths from one part of the state to another.
   */
  back(local: Vector, gradient: Vector, delta: Vector, earlier: Vector): void;
}

const sigmoid = (z: number) => 1 / (1 + Math.exp(-z));
const sigmoidSlope = (z: number) => sigmoid(z) * sigmoid(-z);
const tanhSlope = (z: number) => 4 * sigmoidSlope(2 * z);

const rnn = (f: (z: number) => number, slope: (z: number) => number): Cell => ({
  parts: 1,
  step(z, state) {
    for (let j = 0; j < z.length; j++) state[j] = f(z[j]);
    return z.map(slope);
  },
  back(local, gradient, delta, earlier) {
    for (let j = 0; j < local.length; j++) {
      delta[j] = gradient[j] * local[j];
      earlier[j] = 0;
    }
  },
});

const lstm: Cell = {
  parts: 2,
  step(z, state) {
    const H = z.length / 4;
    const local = new Float64Array(6 * H);
    for (let j = 0; j < H; j++) {
      const [i, f, g, o] = [z[j], z[H + j], z[2 * H + j], z[3 * H + j]];
      const c = sigmoid(f) * state[H + j] + sigmoid(i) * Math.tanh(g);
      local[j] = sigmoidSlope(i) * Math.tanh(g); // ∂c′/∂i
      local[H + j] = sigmoidSlope(f) * state[H + j]; // ∂c′/∂f
      local[2 * H + j] = sigmoid(i) * tanhSlope(g); // ∂c′/∂g
      local[3 * H + j] = sigmoidSlope(o) * Math.tanh(c); // ∂h′/∂o
      local[4 * H + j] = sigmoid(o) * tanhSlope(c); // ∂h′/∂c′
      local[5 * H + j] = sigmoid(f); // ∂c′/∂c
      state[j] = sigmoid(o) * Math.tanh(c);
      state[H + j] = c;
    }
    return local;
  },
  back(local, gradient, delta, earlier) {
    const H = gradient.length / 2;
    for (let j = 0; j < H; j++) {
      gradient[H + j] += gradient[j] * local[4 * H + j];
      for (let at = j; at < 3 * H; at += H) delta[at] = gradient[H + j] * local[at];
      delta[3 * H + j] = gradient[j] * local[3 * H + j];
      earlier[j] = 0;
      earlier[H + j] = gradient[H + j] * local[5 * H + j];
    }
  },
};

export const CELLS = {
  linear: rnn(
    (z) => z,
    () => 1,
  ),
  tanh: rnn(Math.tanh, tanhSlope),
  relu: rnn(
    (z) => Math.max(z, 0),
    (z) => Math.sign(Math.max(z, 0)),
  ),
  lstm,
};
