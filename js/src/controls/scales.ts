/** How a control's values lie along its track. */

import { clamp, type Range } from "../charts/layout";

export type TrackScale = {
  range: Range;
  whole?: boolean;
  /** From 0 to 1. */
  position(value: number): number;
  /** A round value near `position`. */
  value(position: number): number;
  nudge(value: number, steps: number): number;
};

export function linearScale(range: Range, decimals: number, start = range[0]): TrackScale {
  const round = (value: number) => clamp(Number(clamp(value, range).toFixed(decimals)), range);
  return {
    range,
    whole: decimals === 0,
    position: (value) => (value - start) / (range[1] - start),
    value: (position) => round(start + position * (range[1] - start)),
    nudge: (value, steps) => round(value + steps * 10 ** -decimals),
  };
}

/** Whole numbers, spaced by their logarithm. The track may stop short of the range, at `end`. */
export function countScale(range: Range, end = range[1]): TrackScale {
  const span = Math.log(end / range[0]);
  return {
    range,
    whole: true,
    position: (value) => Math.min(1, Math.log(value / range[0]) / span),
    value: (position) => Math.round(range[0] * Math.exp(position * span)),
    nudge: (value, steps) => clamp(value + steps, range),
  };
}

/** Positive numbers of two figures, spaced by their logarithm. */
export function ratioScale(range: Range): TrackScale {
  const span = Math.log(range[1] / range[0]);
  const position = (value: number) => Math.log(value / range[0]) / span;
  const value = (at: number) =>
    Number((range[0] * Math.exp(clamp(at, [0, 1]) * span)).toPrecision(2));
  return { range, position, value, nudge: (from, steps) => value(position(from) + steps / 40) };
}

const ODDS: Range = [-3.6, 8.4];

/** Fractions by their log odds, which sets 0.99 apart from 0.999. The ends are exactly 0 and 1. */
export const oddsScale: TrackScale = {
  range: [0, 1],
  position: (f) => clamp((Math.log(f / (1 - f)) - ODDS[0]) / (ODDS[1] - ODDS[0]), [0, 1]),
  value(position) {
    if (position <= 0.002 || position >= 0.998) return position < 0.5 ? 0 : 1;
    const rest = 1 / (1 + Math.exp(ODDS[0] + position * (ODDS[1] - ODDS[0])));
    // Two figures of the distance from 1.
    return Number((1 - rest).toFixed(Math.ceil(-Math.log10(rest)) + 1));
  },
  nudge: (f, steps) => oddsScale.value(oddsScale.position(f) + steps / 40),
};
