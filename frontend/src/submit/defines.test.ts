import { expect, test } from "vitest";
import { definesAsText, parseDefines } from "./defines";

test.each([
  ["ROUNDS=4, FAST,", { ROUNDS: "4", FAST: "1" }],
  ["A,B=", { A: "1", B: "" }],
  ["ROUNDS=4,ROUNDS=8", { ROUNDS: ["4", "8"] }],
  ["N=MAX(4, M), T={1, x}", { N: "MAX(4, M)", T: "{1, x}" }],
  ['S="a\\", b=(", C=\',\', E=a==b', { S: '"a\\", b=("', C: "','", E: "a==b" }],
  // These reach the server whole, which refuses them.
  ["ROUNDS=4, 8", { ROUNDS: "4, 8" }],
  ["MODE=FAST,SAFE", { MODE: "FAST,SAFE" }],
])("%s", (text, defines) => {
  expect(parseDefines(text)).toEqual(defines);
  expect(parseDefines(definesAsText(defines))).toEqual(defines);
});

test("a list of one stays one while another define is edited", () => {
  expect(parseDefines("T=1,2, N=5", { T: ["1,2"], N: "4" })).toEqual({ T: ["1,2"], N: "5" });
});
