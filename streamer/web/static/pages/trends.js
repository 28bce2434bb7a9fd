// Words and phrases over time, and their cycles.
import { get } from "../api.js";
import { h, later, note } from "../dom.js";
import { percent, signed, when } from "../format.js";
import { cycleShape, linesChart } from "../parts/charts.js";
import { filters, heading, stepChoice, stepNote } from "../parts/controls.js";
import { badge, card, csv, field, link } from "../parts/widgets.js";
import { phrase } from "../query.js";
import { CROWDED_POINTS, changed, spanOf, stepOf, zone } from "../view.js";

const MOST_TERMS = 5; // so that their rows fit in one answer

async function cycles(term) {
  const rows = await get("cycles", { term, tz: zone(), limit: 6 });
  // The most cyclic terms are found in UTC days.
  const next = (cycle) => (cycle.period_days < 2 ? when(cycle.next_peak) : new Date(cycle.next_peak).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: term.length ? zone() : "UTC" }));
  const one = (cycle) => card(link(cycle.term, changed({ terms: cycle.term })), badge(cycle.name), cycleShape(cycle), note(`Peaks ${cycle.peak}; next ${next(cycle)}.`));
  return rows.length ? h(".columns", rows.map(one)) : note("No cycle found. A weekly one needs three weeks of posts, and a yearly one two years.");
}

async function trend(term, window, step) {
  const rows = await get("trend", { term, ...window, by: step });
  if (!rows.some((row) => row.count)) return note("No post in this range has these terms. Try other words or a longer range.");
  const lines = [...Map.groupBy(rows, (row) => row.term)].map(([name, own]) => ({ name, query: phrase(name), rows: own }));
  const chart = (label, measure, format) => [h("h3", label), linesChart({ label, lines, measure, format, posts: "count", window, step })];
  return [chart("Share of posts", "share", percent), chart("Mood", "mean", signed), rows.some((row) => !row.exact) && note("Counts of pruned days may be low.")];
}

export async function trendsPage(asked, status) {
  const term = (asked.terms ?? "").split(",").map((text) => text.trim()).filter(Boolean);
  const span = spanOf(asked, status, "all");
  const step = stepOf(span.window, asked.by, term.length > 1 ? CROWDED_POINTS : undefined);
  return [
    heading("Trends", asked, span),
    filters("Compare", field("Words or phrases, with commas between", "terms", asked.terms, { wide: true, placeholder: "ice cream, coffee" }), stepChoice(asked)),
    term.length > 0 && card("Use and mood", csv("trend", { term, ...span.window, by: asked.by || step }),
      later(() => trend(term.slice(0, MOST_TERMS), span.window, step), { live: true }),
      stepNote(asked, step), term.length > MOST_TERMS && note(`The first ${MOST_TERMS} terms are drawn. The CSV has them all.`)),
    h(".row", h("h2", term.length ? "Their cycles" : "The most cyclic terms"), csv("cycles", { term, tz: zone() })),
    later(() => cycles(term)),
  ];
}
