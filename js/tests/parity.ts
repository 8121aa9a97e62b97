/** For tests/parity: reads a list of widget states as JSON, and writes the twin's answers. */

import { readFileSync } from "node:fs";
import { unpack } from "../src/host/wire";
import { answerClipping } from "../src/math/clipping";
import { answerForgetGate } from "../src/math/forget_gate";
import { answerGamma } from "../src/math/gamma";
import { answerTruncation } from "../src/math/truncation";
import { answerUnroll } from "../src/math/unroll";

const twins = {
  clipping: answerClipping,
  unroll: answerUnroll,
  gamma: answerGamma,
  "forget-gate": answerForgetGate,
  truncation: answerTruncation,
};

const answers = JSON.parse(readFileSync(0, "utf8")).map(({ kind, ...state }) =>
  twins[kind](state, unpack(state._weights)),
);
// As strings, since JSON has no infinity or NaN.
const asText = (_, value) => (value instanceof Float64Array ? Array.from(value, String) : value);
console.log(JSON.stringify(answers, asText));
