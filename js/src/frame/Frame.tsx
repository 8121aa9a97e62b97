/** What surrounds every figure: scenes above, then its verdict, folded controls and source. */

import { type ComponentChildren, createContext, type FunctionComponent } from "preact";
import { useContext, useState } from "preact/hooks";
import { Dark } from "../charts/Heatmap";
import { OnDragging } from "../controls/drag";
import { type Found, same } from "./answers";
import { useSurroundings } from "./surroundings";

export type Scene<S> = { name: string; settings: S };

export type ViewProps<S, A> = {
  settings: S;
  set(patch: Partial<S>): void;
  answer: A;
  width: number;
  narrow: boolean;
  dragging: boolean;
};

/** A word or two, and a sentence that claims no more than the numbers do. */
export type Verdict = { word: string; tone: "good" | "bad" | "plain"; sentence: string };

type Props<S, A> = Found<A> &
  Pick<ViewProps<S, A>, "settings" | "set"> & {
    scenes: Scene<S>[];
    View: FunctionComponent<ViewProps<S, A>>;
  };

const NARROW = 560;
const Source = createContext({ source: "", stale: false });

export function Frame<S extends object, A>({ View, scenes, source, stale, ...view }: Props<S, A>) {
  const { ruler, width, dark } = useSurroundings();
  const [dragging, setDragging] = useState(false);
  const narrow = width < NARROW;
  const classes = Object.entries({ frame: true, dark, narrow, stale }).filter(([, on]) => on);
  const showing = (scene: S) =>
    (Object.keys(scene) as (keyof S)[]).every((key) => same(scene[key], view.settings[key]));
  return (
    <>
      <div class="ruler" ref={ruler} />
      <div class={classes.map(([name]) => name).join(" ")} style={{ width: `${width}px` }}>
        {scenes.length > 0 && (
          <fieldset class="scenes" aria-label="Scenes">
            {scenes.map(({ name, settings }) => (
              <button
                key={name}
                type="button"
                aria-pressed={showing(settings)}
                onClick={() => view.set(settings)}
              >
                {name}
              </button>
            ))}
          </fieldset>
        )}
        <OnDragging.Provider value={setDragging}>
          <Source.Provider value={{ source, stale }}>
            <Dark.Provider value={dark}>
              <View {...view} width={width} narrow={narrow} dragging={dragging} />
            </Dark.Provider>
          </Source.Provider>
        </OnDragging.Provider>
      </div>
    </>
  );
}

type FooterProps = {
  verdict: Verdict;
  /** What the folded controls are about, or with none, a note on what is shown. */
  summary: string;
  children?: ComponentChildren;
};

export function Footer({ verdict, summary, children }: FooterProps) {
  const { source, stale } = useContext(Source);
  const { word, tone, sentence } = stale ? WAITING : verdict;
  return (
    <>
      <p class="verdict" role="status">
        <b class={tone}>{word}.</b> {sentence}
      </p>
      <div class="footer">
        {children ? (
          <details>
            <summary>{summary}</summary>
            <div class="folded">{children}</div>
          </details>
        ) : (
          <span class="note">{summary}</span>
        )}
        <span class="source" title="Where these numbers were computed">
          {source}
        </span>
      </div>
    </>
  );
}

const WAITING: Verdict = {
  word: "Waiting for the kernel",
  tone: "plain",
  sentence:
    "This is too large to compute in the browser, so the last result stands until Python answers. Without a kernel, choose a smaller size.",
};
