/** What one window does to one answer. */

import { type Scheme, SMALLEST_WINDOW, type TruncationAnswer } from "../../math/truncation";

export type Cut = {
  scheme: Scheme;
  /** K, or the smallest window that keeps everything if K is larger. */
  window: number;
  steps: number;
  /** The number of steps that are held in memory at once. */
  held: number;
  logError: number;
  cosine: number;
};

export function cutOf(answer: TruncationAnswer, window: number, scheme: Scheme): Cut {
  const { steps } = answer;
  const index = Math.max(0, Math.min(window - SMALLEST_WINDOW[scheme], steps - 1));
  const { log_error, cosine } = answer[scheme];
  return {
    scheme,
    window: index + SMALLEST_WINDOW[scheme],
    steps,
    held: index + 1,
    logError: log_error[index],
    cosine: cosine[index],
  };
}
