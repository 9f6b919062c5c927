import { expect, test } from "vitest";
import { placesOf } from "./placing";

test("a file goes where the config names it, and a header where the sources find it", () => {
  const benches = [{ elf: "./build/a+b.elf" }, { sources: ["src/**/*.c", "*.S"], includes: ["inc"] }];
  expect(placesOf(benches, ["a+b.elf", "f.c", "f.S", "f.h", "lib/g.c", "notes.txt"])).toEqual({
    "a+b.elf": "build/a+b.elf",
    "f.c": "src/f.c",
    "f.h": "inc/f.h",
  });
  expect(placesOf([{ sources: "src/f.c" }], ["f.h"])).toEqual({ "f.h": "src/f.h" });
});

test("a file is never given to two paths, nor passed over for an older one", () => {
  const [older, newer] = [{ elf: "v1/a.elf" }, { elf: "v2/a.elf" }];
  expect(() => placesOf([older, newer], ["a.elf"])).toThrow("may be v1/a.elf or v2/a.elf");
  expect(() => placesOf([older], ["v1/a.elf", "a.elf"])).toThrow("Detach one");
});
