import { expect, test } from "vitest";
import type { Call, RunSpec } from "../api/types";
import { commandOf } from "./command";
import { layOut } from "./flame";

const call = (name: string, cycles: number, random_words: number, ...children: Call[]) =>
  ({ name, cycles, random_words, children }) as Call;
const TREE = call("root", 100, 4, call("a", 50, 0, call("c", 10, 0)), call("b", 25, 4));
const frames = (...options: Parameters<typeof layOut>) =>
  layOut(...options).map(({ call, left, width }) => [call.name, left, width]);

test("frames are as wide as their cost", () => {
  expect(frames(TREE, "cycles", [])).toEqual([
    ["root", 0, 1],
    ["a", 0, 0.5],
    ["c", 0, 0.1],
    ["b", 0.5, 0.25],
  ]);
  expect(frames(TREE, "random_bytes", [])).toEqual([
    ["root", 0, 1],
    ["b", 0, 1],
  ]);
});

test("zooming widens one call, and a stale zoom does nothing", () => {
  expect(frames(TREE, "cycles", [0])).toEqual([
    ["root", 0, 1],
    ["a", 0, 1],
    ["c", 0, 0.2],
  ]);
  expect(frames(TREE, "cycles", [7, 0])).toEqual(frames(TREE, "cycles", []));
});

test("a file's name stays one word of the command, and never an option", () => {
  const spec = {
    prebuilt: { file: "-it's $(mine).elf", call: "f" },
    profile: "stm32f407",
    rng: "trng",
    seed: 1,
  };
  expect(commandOf(spec as RunSpec, null)).toBe(
    `maskbench elf './-it'\\''s $(mine).elf' --call f --profile stm32f407 --rng trng`,
  );
});
