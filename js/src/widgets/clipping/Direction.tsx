import { Arrow } from "../../charts/Arrow";
import { type Descent, steepest } from "../../math/clipping";

type Props = { descent: Descent; threshold: number; size: number };

/** The steepest gradient before and after clipping, with the circle of radius τ. */
export function Direction({ descent, threshold, size }: Props) {
  const { update, norm } = steepest(descent);
  const radius = 0.2 * size;
  const along = (length: number) =>
    [-descent.dw[update], descent.db[update]].map((part) => norm && (length * part) / norm);
  const length = (radius * norm) / threshold;
  const reach = 0.46 * size;
  return (
    <g transform={`translate(${size / 2},${-size / 2 - 14})`}>
      <rect class="inset" x={-size / 2} y={-size / 2} width={size} height={size + 14} rx={6} />
      <circle class="edge window" stroke-dasharray="3 3" r={radius} />
      <text class="window" x={-radius - 10} y={-radius + 4}>
        τ
      </text>
      <Arrow class="measured" from={[0, 0]} to={along(Math.min(length, reach))} width={1.6} />
      <Arrow class="window" from={[0, 0]} to={along(Math.min(length, radius))} width={3} />
      <circle class="dot" r={2.5} />
      <text class="tick" y={size / 2 + 8} text-anchor="middle">
        {norm > threshold ? "same way" : "inside τ"}
      </text>
    </g>
  );
}
