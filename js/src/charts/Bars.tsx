import { whole } from "./numbers";

type Bar = { label: string; style: string; value: number };

/** Amounts side by side, to the scale of the largest. */
export function Bars({ bars, format = whole }: { bars: Bar[]; format?(value: number): string }) {
  const most = Math.max(...bars.map(({ value }) => value));
  const room = Math.max(...bars.map(({ value }) => format(value).length));
  return bars.map(({ label, style, value }) => (
    <div key={label} class={`bar ${style}`}>
      <span>{label}</span>
      <div>
        <div style={{ width: `${(100 * value) / most}%` }} />
      </div>
      <span style={{ width: `${room}ch` }}>{format(value)}</span>
    </div>
  ));
}
