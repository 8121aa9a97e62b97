import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { FLOATS, powerLeaves } from "../src/math/floats";
import { directPath, gatesOf, halfLife, logit } from "../src/math/forget_gate";
import { spectralNorm } from "../src/math/linear";
import { earliest } from "../src/math/truncation";

fc.configureGlobal({ seed: 1 });

const near = (actual, expected, tolerance = 1e-12) =>
  assert.ok(Math.abs(actual / expected - 1) < tolerance, `${actual} is not ${expected}`);

test("powers leave each float format at the known step", () => {
  const steps = Object.values(FLOATS).map((limits) => powerLeaves(0.45, limits));
  assert.deepEqual(steps, [13, 110, 110, 888]);
  assert.equal(powerLeaves(0.9, FLOATS.float32), 829);
  assert.equal(powerLeaves(2, FLOATS.float32), 128);
  assert.equal(powerLeaves(2, FLOATS.float64), 1024);
  assert.equal(powerLeaves(0.5, FLOATS.float32), 127);
  assert.equal(powerLeaves(1, FLOATS.float32), Infinity);
  near(10 ** FLOATS.float16.ceiling, 65504);
  near(FLOATS.float64.ceiling, Math.log10(Number.MAX_VALUE));
});

test("the spectral norm is right however close the next singular value is", () => {
  const angle = fc.double({ min: -3, max: 3, noNaN: true });
  fc.assert(
    fc.property(angle, angle, fc.integer({ min: 0, max: 17 }), (a, b, digits) => {
      const second = 1 - 10 ** -digits;
      const [ca, sa, cb, sb] = [Math.cos(a), Math.sin(a), Math.cos(b), Math.sin(b)];
      const matrix = Float64Array.of(
        ...[ca * cb - second * sa * sb, -ca * sb - second * sa * cb],
        ...[sa * cb + second * ca * sb, -sa * sb + second * ca * cb],
      );
      near(spectralNorm(2)(matrix), 1, 1e-7);
    }),
  );
  near(spectralNorm(2)(Float64Array.of(0.5, 1, 0, 0.5)), 0.5 + Math.SQRT1_2);
  assert.equal(spectralNorm(2)(new Float64Array(4)), 0);
});

test("the arithmetic of a gate", () => {
  assert.deepEqual([0, 0.5, 1].map(halfLife), [0, 1, Infinity]);
  near(halfLife(0.999), 692.8, 1e-4);
  near(logit(1 / (1 + Math.exp(-3))), 3);
  assert.deepEqual([...directPath([0.1, 0, 0.1, 1])], [-Infinity, -Infinity, -1, 0, 0]);
  assert.deepEqual(gatesOf([0.1, 0.2], 3), [0.1, 0.2, 0.2]);
  assert.deepEqual(gatesOf([0.1, 0.2], 1), [0.1]);
});

test("how far back each scheme reaches", () => {
  const reach = (scheme) => [0, 1, 2, 3, 4].map((t) => earliest(t, 2, scheme));
  assert.deepEqual(reach("sliding"), [0, 0, 0, 1, 2]);
  assert.deepEqual(reach("chunked"), [0, 0, 2, 2, 4]);
});
