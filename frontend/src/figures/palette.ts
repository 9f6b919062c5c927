import type { Catalogue } from "../api/types";
import type { Theme } from "../lib/theme";

export interface Ink {
  paper: string;
  text: string;
  faint: string;
  colours: readonly string[];
}

/** Hues from Okabe and Ito's and Paul Tol's colour-blind-safe sets, adjusted to show on each paper. */
export const INKS: Record<Theme, Ink> = {
  light: {
    paper: "#ffffff",
    text: "#1b1f24",
    faint: "#5b626b",
    colours: [
      "#d55e00",
      "#0072b2",
      "#009e73",
      "#aa4499",
      "#c99700",
      "#332288",
      "#3fa7dd",
      "#882255",
      "#7d8226",
      "#5f6670",
      "#dd7788",
      "#0f5c3c",
    ],
  },
  dark: {
    paper: "#171b20",
    text: "#e6e8ea",
    faint: "#9ba3ad",
    colours: [
      "#ff8a47",
      "#4a9fe8",
      "#2fc79b",
      "#d982cb",
      "#eecb45",
      "#9d92f5",
      "#9adcf7",
      "#dd5f8d",
      "#adb54c",
      "#aab1ba",
      "#ffb3bd",
      "#a5e3b5",
    ],
  },
};

export const SLOTS = INKS.light.colours.length;

type Corner = [number, number];

function polygon(sides: number, radii: number[], turn = 0): Corner[] {
  return Array.from({ length: sides }, (_, index) => {
    const angle = 2 * Math.PI * (index / sides + turn);
    const radius = radii[index % radii.length] ?? 1;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
}

/** One outline for each colour, of about the area of the unit circle. */
const MARKERS: Corner[][] = [
  polygon(4, [1.35]),
  polygon(20, [1]),
  polygon(4, [1.25], 1 / 8),
  polygon(3, [1.4]),
  polygon(3, [1.4], 1 / 2),
  polygon(10, [1.5, 0.7]),
  polygon(12, [1.3, 1.3, 0.6], -1 / 24),
  polygon(12, [1.3, 1.3, 0.6], 1 / 12),
  polygon(3, [1.4], 1 / 4),
  polygon(5, [1.15]),
  polygon(3, [1.4], 3 / 4),
  polygon(8, [1.6, 0.65]),
];

export const colourOf = (slot: number, ink: Ink) => ink.colours[slot % SLOTS] ?? ink.text;

export function markerOf(slot: number, radius: number): Corner[] {
  // Once the colours repeat, each meets another marker.
  return (MARKERS[(slot + Math.floor(slot / SLOTS)) % SLOTS] ?? []).map(([x, y]) => [x * radius, y * radius]);
}

export function markerPath(slot: number, radius: number): string {
  return `M${markerOf(slot, radius)
    .map((corner) => corner.map((part) => part.toFixed(2)))
    .join("L")}Z`;
}

export const PUBLISHED_DASH = "1 4";

/** Tells the lines of one variant apart. The first is solid. */
export function dashOf(index: number): string | undefined {
  if (index === 0) return undefined;
  return index === 1 ? "5 4" : `11 4${" 1 4".repeat(index - 2)}`;
}

export type SlotOf = (name: string) => number;

/** For names outside the catalogue. Slot 0 stays with `tuned`. */
const hashedSlot: SlotOf = (name) =>
  1 + ([...name].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 1_000_003, 0) % (SLOTS - 1));

/** Gives each variant's name one colour and marker, which no other variant of its families has. */
export function variantSlots(catalogue: Pick<Catalogue, "families"> | undefined): SlotOf {
  const families = Object.values(catalogue?.families ?? {})
    .map((family) => Object.keys(family.variants))
    .sort((one, other) => other.length - one.length);
  const slots = new Map([["tuned", 0]]);
  for (const name of families.flat()) {
    if (slots.has(name)) continue;
    const rivals = families.filter((names) => names.includes(name)).flat();
    const taken = new Set([0, ...rivals.map((rival) => slots.get(rival))]);
    let free = 0;
    while (taken.has(free)) free++;
    slots.set(name, free);
  }
  return (name) => slots.get(name) ?? hashedSlot(name);
}
