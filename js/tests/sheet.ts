/** For tests/parity: reads a SensitivityWidget's state, and writes how far any entry of any
 * worksheet is from the sum of products that it names as its sources. */

import { readFileSync } from "node:fs";
import { unpack } from "../src/host/wire";
import { columnsOf, numberAt, sheetOf } from "../src/widgets/sensitivity/sheet";

const answer = unpack(JSON.parse(readFileSync(0, "utf8")).result);
const gaps = [..."UWbVc"].flatMap((parameter) =>
  [1, 2, 3, 4].flatMap((step) =>
    sheetOf({ parameter, step }, answer)
      .flatMap(({ parts }) => parts.filter((part) => part.sources))
      .flatMap((matrix) =>
        Array.from(matrix.values, (value, index) => {
          const sums = matrix.sources(
            Math.floor(index / columnsOf(matrix)),
            index % columnsOf(matrix),
          );
          const products = sums.map((factors) => factors.reduce((p, one) => p * numberAt(one), 1));
          return Math.abs(value - products.reduce((a, b) => a + b));
        }),
      ),
  ),
);
console.log(JSON.stringify(gaps));
