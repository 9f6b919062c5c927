import { expect, test } from "vitest";
import { tables } from "../api/tables";
import { asText, fromLink, inLink, toConfig } from "./draft";

Object.assign(tables, { analyses: [{ name: "leakage" }] });

test("an analysis without options is still asked for", () => {
  const bench = [{ family: "a2b", leakage: { traces: "" } }];
  expect(toConfig({ bench, files: [] }).bench).toEqual([{ family: "a2b", leakage: {} }]);
});

test("blank fields are left out, but an empty choice is not taken for the default", () => {
  const bench = {
    family: "a2b",
    variants: [],
    shares: " ",
    params: { bits: "", batch: "32" },
    bindings: {},
    opt: [],
  };
  expect(toConfig({ name: "", bench: [bench], files: [] })).toEqual({
    bench: [{ family: "a2b", variants: [], params: { batch: "32" } }],
    files: {},
  });
});

test("lists of numbers read as ranges", () => {
  expect([asText([2, 3, 4, 8]), asText(["trng", "20"]), asText(null)]).toEqual(["2-4, 8", "trng, 20", ""]);
});

test("a link holds the draft without its files", () => {
  const draft = {
    name: "<b>",
    description: "",
    bench: [{ function: "f", secrets: [{ symbol: "x" }] }],
    files: [{ "f.c": "AA==" }],
  };
  expect(fromLink(inLink(draft))).toEqual({ ...draft, files: [] });
});

test.each([
  '{"bench":[{"fam',
  "null",
  '{"bench":[]}',
  '{"bench":[3]}',
  '{"bench":[{"secrets":"x"}]}',
  '{"bench":[{"function":1}]}',
])("the link %s is refused", (text) => expect(fromLink(text)).toBeNull());
