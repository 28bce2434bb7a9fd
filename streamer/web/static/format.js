// Numbers and times as people read them.
import { h } from "./dom.js";
import { zone } from "./view.js";

export const count = (value) => value.toLocaleString(undefined, { maximumFractionDigits: value < 1 ? 2 : value < 10 ? 1 : 0 });
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (value) => value.toLocaleString(undefined, { style: "percent", maximumFractionDigits: value < 0.01 ? 2 : value < 0.1 ? 1 : 0 });
export const signed = (value) => (value == null ? "–" : `${value <= -0.005 ? "−" : "+"}${Math.abs(value).toFixed(2)}`);
export const growth = (value) => (value == null ? "–" : `${value < 0 ? "−" : "+"}${percent(Math.abs(value))}`);
export const leaning = (value, least = 0.05) => (value > least ? "up" : value < -least ? "down" : "");
export const score = (value) => h(`span.${leaning(value)}`, signed(value));

export const formatted = (time, parts) => new Date(time).toLocaleString(undefined, { ...parts, timeZone: zone() });
export const when = (time) => formatted(time, { dateStyle: "medium", timeStyle: "short" });

export function periodName(time, step) {
  if (step === "month") return formatted(time, { month: "long", year: "numeric" });
  return step === "week" || step === "day" ? `${step === "week" ? "Week of " : ""}${formatted(time, { dateStyle: "medium" })}` : when(time);
}
