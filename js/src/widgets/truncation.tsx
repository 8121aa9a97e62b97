import { share } from "../charts/numbers";
import { Choice } from "../controls/Choice";
import { NumberBox } from "../controls/NumberBox";
import { defineWidget } from "../frame/define";
import { Footer, type ViewProps } from "../frame/Frame";
import { StepsSlider, Typeset } from "../frame/parts";
import { answerTruncation, SMALLEST_WINDOW, type TruncationAnswer } from "../math/truncation";
import { type TruncationSettings, truncationTraits } from "./traits";
import { Costs } from "./truncation/Costs";
import { cutOf } from "./truncation/cut";
import styles from "./truncation/styles.css";
import { Timeline } from "./truncation/Timeline";
import { Triangle } from "./truncation/Triangle";
import { truncationVerdict } from "./truncation/verdict";

const { ranges } = truncationTraits;
const NETWORKS = { rnn: "tanh RNN", lstm: "LSTM", influence: "linear chain" };
/** The width of the triangle's t axis. */
const AXIS = 50;

function View(props: ViewProps<TruncationSettings, TruncationAnswer>) {
  const { settings, set, answer, width, narrow, dragging } = props;
  const { window, scheme, network } = settings;
  const cut = cutOf(answer, window, scheme);
  const setWindow = (window: number) => set({ window });
  const costsWidth = narrow ? width : Math.round(0.37 * width);
  const mapWidth = (narrow ? width - 8 : width - costsWidth - 28) - AXIS;
  const K = <i class="window">K</i>;
  const g = <i>g</i>;

  return (
    <>
      <div class="top">
        <div class="slider main window">
          <span class="name">window {K}</span>
          <NumberBox
            name="Window K"
            value={window}
            range={[SMALLEST_WINDOW[scheme], ranges.window[1]]}
            whole
            onChange={setWindow}
          />
        </div>
        <Choice
          bare
          name="Scheme"
          options={{ sliding: "sliding", chunked: "chunked" }}
          value={scheme}
          onChange={(scheme) => set({ scheme, window: Math.max(window, SMALLEST_WINDOW[scheme]) })}
        />
      </div>
      <div class="formula">
        <span>
          {g}
          <sub>{K}</sub> = <span class="measured">∑ terms</span>{" "}
          {scheme === "sliding" ? (
            <>
              with <i>t</i> − <i>k</i> ≤{" "}
            </>
          ) : (
            "within chunks of "
          )}
          <span class="window">{window}</span>
          {!narrow && ", "}
        </span>
        <span>
          ‖{g}
          <sub>{K}</sub> − {g}‖&thinsp;/&thinsp;‖{g}‖ ={" "}
          <span class="measured">
            <Typeset text={share(cut.logError)} />
          </span>
        </span>
      </div>
      <div class="panels">
        <div style={{ marginLeft: `${AXIS}px`, width: `${mapWidth}px` }}>
          <div class="timeline-ends">
            <span>{scheme === "sliding" ? "drag the window’s edge" : "drag the first border"}</span>
            <span>← gradient</span>
          </div>
          <Timeline cut={cut} width={mapWidth} onChange={setWindow} />
          <Triangle answer={answer} cut={cut} width={mapWidth} height={narrow ? 220 : 258} />
        </div>
        <Costs
          answer={answer}
          cut={cut}
          width={costsWidth}
          dragging={dragging}
          onPick={setWindow}
        />
      </div>
      <Footer
        verdict={truncationVerdict(cut, answer[scheme])}
        summary={
          answer.traced
            ? `${answer.traced} · T = ${answer.steps}`
            : `Network: ${NETWORKS[network]}, T = ${settings.steps}`
        }
      >
        {!answer.traced && (
          <>
            <Choice
              name="network"
              options={NETWORKS}
              value={network}
              onChange={(network) => set({ network })}
            />
            <StepsSlider
              value={settings.steps}
              range={ranges.steps}
              end={160}
              onChange={(steps) => set({ steps })}
            />
          </>
        )}
      </Footer>
    </>
  );
}

export default defineWidget({
  traits: truncationTraits,
  twin: answerTruncation,
  View,
  hasScenes: (answer) => !answer.traced,
  styles,
});
