/** The twin of `GammaWidget._compute`. */

import type { GammaSettings } from "../widgets/traits";
import { CELLS } from "./cells";
import { scaled, type Vector } from "./linear";
import { jacobianNorms, record } from "./tape";

export type GammaWeights = Record<GammaSettings["matrix"] | "weight_ih" | "inputs", Vector>;
export type GammaAnswer = { measured: Vector; typical_slope: number };

export function answerGamma(settings: GammaSettings, network: GammaWeights): GammaAnswer {
  const { gamma, steps, matrix, activation, input_strength } = settings;
  const inputs = [scaled(network.inputs.slice(-steps), input_strength)];
  const weights = { weight_ih: network.weight_ih, weight_hh: scaled(network[matrix], gamma) };
  const tape = record(CELLS[activation], weights, inputs);
  let slopes = 0;
  for (const step of tape.local) for (let j = 0; j < step.length; j++) slopes += step[j];
  return { measured: jacobianNorms(tape), typical_slope: slopes / (steps * tape.hidden) };
}
