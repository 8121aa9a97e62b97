import type { UnrollAnswer } from "../../math/unroll";
import type { UnrollSettings } from "../traits";

/** How far the two passes have got. Steps count from 1. */
export function progressOf(settings: UnrollSettings, { terms }: UnrollAnswer) {
  const { steps, losses } = settings;
  const stage = Math.min(settings.stage, 2 * steps);
  const all = Array.from({ length: steps }, (_, index) => index + 1);
  /** The earliest step that the backward pass has been through; T + 1 before it starts. */
  const back = Math.min(2 * steps + 1 - stage, steps + 1);
  const term = (t: number, k: number) => terms[(t - 1) * steps + k - 1];
  const share = (k: number) => all.reduce((sum, t) => sum + term(t, k), 0);
  return {
    stage,
    all,
    /** The latest step that the forward pass has been through. */
    forth: Math.min(stage, steps),
    back,
    scored: losses === "many-to-one" ? [steps] : all,
    term,
    share,
    /** The sum of the shares from step k on. */
    total: (k: number) => all.slice(k - 1).reduce((sum, later) => sum + share(later), 0),
  };
}

export type Progress = ReturnType<typeof progressOf>;
