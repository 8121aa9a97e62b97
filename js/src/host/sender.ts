import type { Model } from "./model";

/** A drag reaches the kernel this often. Its replies cost the page time that the drag needs. */
const INTERVAL_MS = 120;

/** Sends the model's changes: the first at once, and the latest after each interval. */
export function sender(model: Model) {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let due = false;
  const flush = () => {
    clearTimeout(timer);
    timer = due ? setTimeout(flush, INTERVAL_MS) : undefined;
    if (due) model.save_changes();
    due = false;
  };
  const send = () => {
    due = true;
    if (timer === undefined) flush();
  };
  return { send, flush };
}
