import { useEffect, useState } from "preact/hooks";
import type { Range } from "../charts/layout";

type Props = { value: number; range: Range; onChange(value: number): void };

const BEAT_MS = 1100;

/** Back, play and next, for a figure that goes in steps. */
export function Stepper({ value, range: [first, last], onChange }: Props) {
  const [playing, play] = useState(false);
  useEffect(() => {
    if (!playing) return;
    if (value >= last) return play(false);
    const timer = setTimeout(() => onChange(value + 1), BEAT_MS);
    return () => clearTimeout(timer);
  }, [playing, value, last]);

  const go = (to: number) => {
    play(false);
    onChange(Math.max(first, Math.min(to, last)));
  };
  const toggle = () => {
    if (!playing) onChange(value >= last ? first : value + 1);
    play(!playing);
  };
  const buttons = [
    { name: "Back", icon: "M10,2 5,7l5,5", act: () => go(value - 1) },
    {
      name: playing ? "Pause" : "Play",
      icon: playing ? "M4,2v10M10,2v10" : "M3.5,2v10l8,-5Z",
      act: toggle,
    },
    { name: "Next", icon: "M4,2l5,5 -5,5", act: () => go(value + 1) },
  ];
  return (
    <fieldset class="choice stepper" aria-label="Playback">
      {buttons.map(({ name, icon, act }, index) => (
        <button key={index} type="button" aria-label={name} title={name} onClick={act}>
          <svg width={14} height={14} aria-hidden="true">
            <path class="edge" stroke-width={2} stroke-linejoin="round" d={icon} />
          </svg>
        </button>
      ))}
    </fieldset>
  );
}
