/** log10 of each float format's smallest normal number, and of its largest finite one. */

const limits = (exponentBits: number, fractionBits: number) => {
  const top = 2 ** (exponentBits - 1) - 1;
  return {
    floor: (1 - top) * Math.log10(2),
    ceiling: top * Math.log10(2) + Math.log10(2 - 2 ** -fractionBits),
  };
};

export const FLOATS = {
  float16: limits(5, 10),
  bfloat16: limits(8, 7),
  float32: limits(8, 23),
  float64: limits(11, 52),
};

export type Limits = (typeof FLOATS)["float32"];

/** The first n at which γⁿ lies outside the limits; infinite for γ = 1. */
export function powerLeaves(gamma: number, { floor, ceiling }: Limits): number {
  if (gamma === 1) return Infinity;
  // The floor itself is held, while the power of two that rounds to the ceiling is not.
  const slack = gamma < 1 ? 1e-9 : -1e-9;
  return Math.floor((gamma < 1 ? floor : ceiling) / Math.log10(gamma) + slack) + 1;
}
