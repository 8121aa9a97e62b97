import { useEffect, useState } from "preact/hooks";

const REPLAY_MS = 5000;

/** The share of a history that is shown: 1, except while a replay runs it up from 0. */
export function useReplay() {
  const [started, setStarted] = useState<number | null>(null);
  const [share, setShare] = useState(1);
  useEffect(() => {
    if (started === null) return setShare(1);
    let frame = requestAnimationFrame(function advance() {
      const done = (performance.now() - started) / REPLAY_MS;
      if (done >= 1) return setStarted(null);
      setShare(done);
      frame = requestAnimationFrame(advance);
    });
    return () => cancelAnimationFrame(frame);
  }, [started]);
  const playing = started !== null;
  return { share, playing, toggle: () => setStarted(playing ? null : performance.now()) };
}
