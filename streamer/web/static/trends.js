import { cycleShape, trendChart } from "./charts.js";
import { api, card, choice, csv, field, go, h, later, link, note, phrase, search, url, when, zone } from "./dom.js";

const PERIODS = { "": "Automatic", minute: "Minute", hour: "Hour", day: "Day", week: "Week", month: "Month" };

async function cycles(term) {
  const rows = await api("cycles", { term, tz: zone, limit: 6 });
  const one = (cycle) =>
    card(link(cycle.term, "/trends", { terms: cycle.term }), h("span.badge.soft", cycle.name),
      cycleShape(cycle, () => go(url("/posts", { query: phrase(cycle.term) }))),
      note(`Peaks ${cycle.peak}; next ${cycle.period_days < 2 ? when(cycle.next_peak) : new Date(cycle.next_peak).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: term.length ? zone : "UTC" })}.`));
  return rows.length ? h(".columns", rows.map(one)) : note("No cycle found. A weekly one needs three weeks of posts, and a yearly one two years.");
}

async function trend(asked, query) {
  const rows = await api("trend", query);
  if (!rows.some((row) => row.count)) return note("No post in this range has these terms. Try other words or a longer range.");
  const toPosts = (period, term) => go(url("/posts", { query: phrase(term), ...period }));
  return [
    trendChart(rows, toPosts, (range) => go(url("/trends", { terms: asked.terms, ...range }))),
    note("Drag to zoom, or click a point to read its posts. ", asked.since && link("Zoom out", "/trends", { terms: asked.terms }), rows.some((row) => !row.exact) && " Counts of pruned days may be low."),
  ];
}

export async function trendsPage(asked) {
  const term = (asked.terms ?? "").split(",").map((text) => text.trim()).filter(Boolean);
  const query = { term, by: asked.by, since: asked.since, until: asked.until, tz: zone };
  const fields = [field("Words or phrases, with commas between", "terms", asked.terms, { wide: true, placeholder: "ice cream, coffee" }), field("Since", "since", asked.since, { placeholder: "30d" }), field("Until", "until", asked.until), choice("By", "by", asked.by, PERIODS)];
  return h(".stack",
    h("h1", "Trends"),
    search("/trends", "Compare", fields),
    term.length > 0 && card("Use and mood", csv("trend", query), later(() => trend(asked, query))),
    h(".row", h("h2", term.length ? "Their cycles" : "The most cyclic terms"), csv("cycles", { term, tz: zone })),
    later(() => cycles(term)));
}
