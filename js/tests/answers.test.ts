import assert from "node:assert/strict";
import { test } from "node:test";
import { answerFinder } from "../src/frame/answers";
import { unpack } from "../src/host/wire";

test("the engine answers if it can, then the twin, then the last answer stands", () => {
  let calls = 0;
  const find = answerFinder(({ size }) => (++calls && size < 10 ? { value: size } : null));
  const result = { inputs: { size: 1 }, device: "cpu", value: "engine" };
  const ask = (size, colour) => {
    const { answer, source, stale } = find({ size, colour }, result);
    return [answer.value, source, stale];
  };
  assert.deepEqual(ask(1, "red"), ["engine", "PyTorch · cpu", false]);
  assert.deepEqual(ask(2, "red"), [2, "browser", false]);
  assert.deepEqual(ask(2, "blue"), [2, "browser", false]);
  assert.equal(calls, 1);
  assert.deepEqual(ask(50, "blue"), [2, "waiting for the kernel", true]);
});

test("bytes are read from where their view starts", () => {
  const view = new DataView(new ArrayBuffer(32), 3, 16);
  view.setFloat64(0, -Infinity, true);
  view.setFloat64(8, 1.5, true);
  const { inner } = unpack({ inner: { values: { dtype: "float64", bytes: view } } });
  assert.deepEqual([...inner.values], [-Infinity, 1.5]);
});
