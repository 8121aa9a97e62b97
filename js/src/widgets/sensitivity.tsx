import { Bars } from "../charts/Bars";
import { magnitude } from "../charts/numbers";
import { Choice } from "../controls/Choice";
import { Slider } from "../controls/Slider";
import { Stepper } from "../controls/Stepper";
import { countScale, linearScale } from "../controls/scales";
import { defineWidget } from "../frame/define";
import { Footer, type Verdict, type ViewProps } from "../frame/Frame";
import { type SensitivityAnswer, sheetOf } from "./sensitivity/sheet";
import styles from "./sensitivity/styles.css";
import { Name, Worksheet } from "./sensitivity/Worksheet";
import { type SensitivitySettings, sensitivityTraits } from "./traits";

const { ranges } = sensitivityTraits;
const size = (value: number) => magnitude(Math.log10(value));

/** The length of sequence for which memory is compared. */
const LONG = 1000;

function verdictOf({ parameter, step }: SensitivitySettings, answer: SensitivityAnswer): Verdict {
  const [backward, totals] = [answer.backward[parameter], answer.steps[`total_${parameter}`]];
  if (step < ranges.step[1]) {
    const sentence = "Vc".includes(parameter)
      ? `${parameter} acts after the state, so nothing is carried from step to step. Point at an entry to see where it came from.`
      : `All that the past has to say about ${parameter} arrives in one carried tensor, so no earlier state is kept. Point at an entry to see where it came from.`;
    return { word: `Step ${step} of ${ranges.step[1]}`, tone: "plain", sentence };
  }
  const gap = Math.max(
    ...totals.slice(-backward.length).map((value, i) => Math.abs(value - backward[i])),
  );
  const sentence = `The total for ${parameter} and the backward pass’s gradient ${gap ? `differ by at most ${size(gap)}` : "agree to the last bit"}.`;
  return gap < 1e-12
    ? { word: "The same gradient", tone: "good", sentence }
    : { word: "They differ", tone: "bad", sentence };
}

function View({ settings, set, answer, width }: ViewProps<SensitivitySettings, SensitivityAnswer>) {
  const { parameter: p, step: t, hidden: d } = settings;
  const steps = { value: t, onChange: (step: number) => set({ step }) };
  const pair = (forward: number, backward: number) => [
    { label: "forward", style: "carried", value: forward },
    { label: "backward", style: "measured", value: backward },
  ];
  const recurrent = !"Vc".includes(p);
  const piece = (style: string, text: string) => (
    <i class={style}>
      <Name text={text} />
    </i>
  );
  return (
    <>
      <div class="top">
        <Slider
          {...steps}
          style="main"
          name="Step t"
          label={<i>t</i>}
          scale={linearScale(ranges.step, 0)}
          ticks={[1, 2, 3, 4]}
        />
        <Stepper {...steps} range={ranges.step} />
        <Choice
          bare
          name="Parameter"
          options={{ U: "U", W: "W", b: "b", V: "V", c: "c" }}
          value={p}
          onChange={(parameter) => set({ parameter })}
        />
      </div>
      <div class="formula">
        <span>
          {piece("measured", `∂L_${t}/∂${p}`)} = {piece("measured", recurrent ? "δ⁽¹⁾" : "δ⁽²⁾")}
        </span>
        {recurrent ? (
          <span>
            · ({piece("carried", "immediate")} + {piece("theory", "W")}{" "}
            {piece("carried", `∂h_${t - 1}/∂${p}`)})
          </span>
        ) : (
          <span>· {piece("carried", `∂o_${t}/∂${p}`)}</span>
        )}
      </div>
      <Worksheet lines={sheetOf(settings, answer)} width={width} />
      <div class="compare">
        <Slider
          name="Hidden units d"
          label={
            <>
              cost at <i>d</i>
            </>
          }
          value={d}
          scale={countScale(ranges.hidden)}
          onChange={(hidden) => set({ hidden })}
        />
        <div>
          <h4>
            products a step <span>d⁴ : 2d²</span>
          </h4>
          <Bars bars={pair(d ** 4, 2 * d ** 2)} format={size} />
        </div>
        <div>
          <h4>
            values held <span>d³ : {size(LONG)}d</span>
          </h4>
          <Bars bars={pair(d ** 3, LONG * d)} format={size} />
        </div>
      </div>
      <Footer
        verdict={verdictOf(settings, answer)}
        summary={`Costs are for W, over ${size(LONG)} steps`}
      />
    </>
  );
}

// No setting changes the numbers, so the engine's result always stands and there is no twin.
export default defineWidget({ traits: sensitivityTraits, twin: () => null, View, styles });
