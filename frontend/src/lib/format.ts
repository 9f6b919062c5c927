const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", {
  minimumSignificantDigits: 3,
  maximumSignificantDigits: 3,
});
const signed = new Intl.NumberFormat("en-US", {
  style: "percent",
  signDisplay: "exceptZero",
  minimumFractionDigits: 2,
});
const moment = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

export const count = (value: number | null | undefined) => (value == null ? "–" : whole.format(value));
export const ratio = (value: number) => `${value < 1000 ? threeDigits.format(value) : count(value)}×`;
export const percent = (part: number, total: number) => `${(total ? (100 * part) / total : 0).toFixed(1)}%`;
/** 0.0123 as "+1.23%". */
export const signedPercent = (fraction: number | null | undefined) =>
  fraction == null ? "–" : signed.format(fraction).replace("-", "−");
export const dateTime = (iso: string) => moment.format(new Date(iso));
export const hex = (value: number) => `0x${(value >>> 0).toString(16).padStart(8, "0")}`;
export const sentence = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (name: string) => name.replaceAll("_", " ");
export const heading = (name: string) => sentence(words(name));

export function plural(amount: number, one: string, many = `${one}s`): string {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

export function duration(seconds: number): string {
  if (seconds < 59.95) return `${Math.max(seconds, 0).toFixed(1)} s`;
  const minutes = Math.floor(Math.round(seconds) / 60);
  if (minutes < 60) return `${minutes} min ${Math.round(seconds) % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function pairs(table: Record<string, string | number>): string[] {
  return Object.entries(table)
    .map(([key, value]) => `${key}=${value}`)
    .sort(naturalOrder);
}

/** [1, 2, 3, 5] as "1-3, 5", which a config accepts too. */
export function ranges(numbers: readonly number[]): string {
  const spans: [number, number][] = [];
  for (const number of numbers) {
    const last = spans.at(-1);
    if (last && last[1] + 1 === number) last[1] = number;
    else spans.push([number, number]);
  }
  return spans.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(", ");
}
