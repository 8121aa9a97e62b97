/** The twin of `ClippingWidget._compute`. */

import type { ClippingSettings } from "../widgets/traits";
import { CELLS, sigmoid } from "./cells";
import { rows, type Vector } from "./linear";
import { Lane, record, type Tape } from "./tape";

/** Entry i is the point after i updates, with its error and its unclipped gradient. */
export type Descent = Record<"w" | "b" | "log_error" | "dw" | "db", Vector>;
export type ClippingAnswer = Record<"plain" | "clipped", Descent>;

const [STEPS, START, TARGET] = [50, 0.5, 0.7];
const ONES = [new Float64Array(STEPS).fill(1)];

/** E alone, without a tape, for drawing the surface. */
export function wallError(w: number, b: number): number {
  let h = sigmoid(START);
  for (let t = 0; t < STEPS; t++) h = sigmoid(w * h + b);
  return (h - TARGET) ** 2;
}

function descend({ weight, bias, rate, updates }: ClippingSettings, threshold: number): Descent {
  const [w, b, log_error, dw, db] = rows(5, updates + 1);
  const weights = { weight_ih: Float64Array.of(bias), weight_hh: Float64Array.of(weight) };
  let spent: Tape | undefined;
  for (let i = 0; i <= updates; i++) {
    [w[i], b[i]] = [weights.weight_hh[0], weights.weight_ih[0]];
    const tape = record(CELLS.sigmoid, weights, ONES, [sigmoid(START)], spent);
    spent = tape;
    const residual = tape.outputs[STEPS][0] - TARGET;
    log_error[i] = Math.log10(residual ** 2);
    const lane = new Lane(tape);
    lane.gradient[0] = 2 * residual;
    for (let k = STEPS - 1; k >= 0; k--) {
      lane.back(k);
      dw[i] += lane.delta[0] * tape.outputs[k][0];
      db[i] += lane.delta[0];
    }
    const step = rate * Math.min(1, threshold / Math.hypot(dw[i], db[i]));
    weights.weight_hh[0] -= step * dw[i];
    weights.weight_ih[0] -= step * db[i];
  }
  return { w, b, log_error, dw, db };
}

export const answerClipping = (settings: ClippingSettings): ClippingAnswer => ({
  plain: descend(settings, Infinity),
  clipped: descend(settings, settings.threshold),
});

/** The update at which a descent meets its largest gradient, and that gradient's norm. */
export function steepest({ dw, db }: Descent): { update: number; norm: number } {
  // No step is taken from the last point.
  const norms = dw.slice(0, -1).map((value, i) => Math.hypot(value, db[i]));
  const norm = Math.max(...norms);
  return { update: norms.indexOf(norm), norm };
}
