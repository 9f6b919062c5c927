import { own, unique } from "../lib/collections";
import type { Theme } from "../lib/theme";
// The server draws its figures from this file too.
import palette from "./palette.json";

export interface Ink {
  paper: string;
  text: string;
  faint: string;
  colours: readonly string[];
}

/** Hues from Okabe and Ito's and Paul Tol's colour-blind-safe sets, adjusted to show on each paper. */
export const INKS: Record<Theme, Ink> = palette.inks;

export const SLOTS = INKS.light.colours.length;

type Corner = [number, number];

function polygon(sides: number, radii: number[], turn: number): Corner[] {
  return Array.from({ length: sides }, (_, index) => {
    const angle = 2 * Math.PI * (index / sides + turn);
    const radius = radii[index % radii.length] ?? 1;
    return [radius * Math.sin(angle), -radius * Math.cos(angle)];
  });
}

/** One outline for each colour, of about the area of the unit circle. */
const MARKERS = palette.markers.map(({ sides, radii, turn }) => polygon(sides, radii, turn));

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
  1 +
  ([...name].reduce((hash, letter) => (hash * 31 + (letter.codePointAt(0) ?? 0)) % 1_000_003, 0) %
    (SLOTS - 1));

/** Variants of different families, or two of the user's functions, may meet in one figure with one slot. */
export function distinctSlots(shown: string[], slotOf: SlotOf): SlotOf {
  const names = unique(shown).sort();
  const usual = names.map(slotOf);
  const slots: number[] = [];
  for (let slot of usual) {
    if (slots.includes(slot)) for (slot = 1; usual.includes(slot) || slots.includes(slot); slot++);
    slots.push(slot);
  }
  return (name) => slots[names.indexOf(name)] ?? slotOf(name);
}

/** The server gives each variant of the catalogue a colour and marker, which no other of its families has. */
export const variantSlots =
  (slots: Record<string, number> = {}): SlotOf =>
  (name) =>
    own(slots, name) ?? hashedSlot(name);
