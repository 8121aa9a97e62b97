type Point = readonly number[];
type Props = { from: Point; to: Point; class?: string; width?: number };

/** A straight arrow in the current colour. */
export function Arrow({ from: [x1, y1], to: [x2, y2], width = 1.5, class: style }: Props) {
  const length = Math.hypot(x2 - x1, y2 - y1);
  const head = Math.min(4 + 2 * width, length);
  const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  return (
    <g class={style} transform={`translate(${x2},${y2})rotate(${degrees})`}>
      <line class="edge" x1={-length} x2={-0.8 * head} stroke-width={width} />
      <path fill="currentColor" d={`M0,0L${-head},${-head / 2}v${head}Z`} />
    </g>
  );
}
