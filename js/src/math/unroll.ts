/** The twin of `UnrollWidget._compute`. */

import type { UnrollSettings } from "../widgets/traits";
import { CELLS } from "./cells";
import type { Vector } from "./linear";
import { Lane, record } from "./tape";

export type UnrollAnswer = {
  /** From h₀. The rest count from the first step. */
  h: Vector;
  slopes: Vector;
  /** The total dL/dh of each step. */
  dh: Vector;
  /** T × T by (t, k): what L_t gives to the use of w at step k. */
  terms: Vector;
};

export function answerUnroll({ weight, steps, losses, activation }: UnrollSettings): UnrollAnswer {
  const weights = { weight_ih: Float64Array.of(1), weight_hh: Float64Array.of(weight) };
  const tape = record(CELLS[activation], weights, [Array(steps).fill(1)]);
  const h = Float64Array.from(tape.outputs, ([value]) => value);
  const [dh, terms] = [new Float64Array(steps), new Float64Array(steps * steps)];
  for (let t = losses === "many-to-one" ? steps - 1 : 0; t < steps; t++) {
    const lane = new Lane(tape);
    lane.gradient[0] = 1;
    for (let k = t; k >= 0; k--) {
      lane.back(k);
      dh[k] += lane.total[0];
      terms[t * steps + k] = lane.delta[0] * h[k];
    }
  }
  return { h, slopes: Float64Array.from(tape.local, ([slope]) => slope), dh, terms };
}
