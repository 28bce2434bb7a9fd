// The charts. Those over time are in `plot.js`'s frame, and the rest are plain elements.
import { h, note } from "../dom.js";
import { count, counted, score, signed } from "../format.js";
import { either } from "../query.js";
import { periodsOf, postsOf } from "../view.js";
import { alertAddress, title } from "./incidents.js";
import { barWidth, colour, timeChart } from "./plot.js";
import { between, link, meter } from "./widgets.js";

const TONES = ["up", "down", "third", "fourth", "fifth", "sixth"];
const DASHES = [[], [7, 4], [2, 3]];
const BARS_SHARE = 0.22; // of the height
const FEW_POINTS = 40; // under which each has a dot

const column = (rows, name) => rows.map((row) => row?.[name] ?? null);
const moodTicks = (_, ticks) => ticks.map((tick) => (Math.abs(tick) > 1 ? "" : signed(tick)));
const isSparse = (plot, series) => plot.data[series].filter((value) => value != null).length < FEW_POINTS;
const line = (tone, dash = []) => ({ stroke: colour(tone), width: 2, dash, spanGaps: true, points: { show: isSparse, fill: colour(tone) } });

// Leaves room for the bars below, and does not blow up a flat line.
function moodRange(_, lowest, highest) {
  const room = Math.max(highest - lowest, 0.2);
  return [(lowest ?? 0) - room * 1.6 * BARS_SHARE, (highest ?? 0) + room * 0.12];
}

function markAlerts(plot, alerts) {
  const { ctx, bbox } = plot;
  const size = 5 * devicePixelRatio;
  ctx.save();
  for (const alert of alerts) {
    const x = plot.valToPos(Date.parse(alert.detected_at) / 1000, "x", true);
    const [base, tip] = alert.direction === "up" ? [bbox.top + 2 * size, bbox.top] : [bbox.top, bbox.top + 2 * size];
    Object.assign(ctx, { fillStyle: colour("down"), globalAlpha: 0.35 });
    ctx.fillRect(x, bbox.top, devicePixelRatio, bbox.height);
    ctx.globalAlpha = 1;
    ctx.fill(new Path2D(`M${x - size} ${base}H${x + size}L${x} ${tip}Z`));
  }
  ctx.restore();
}

// `rows` are those of `mood`. A watch also has `voices`, the rows of `watched`, which then give the line and its band.
export function moodChart({ rows, voices = rows, alerts = [], query, window, step }) {
  if (!rows.some((row) => row.posts)) return note("There are no posts in this range.");
  const periods = periodsOf(column(rows, "start"), window);
  const within = ({ since, until }) => alerts.filter((alert) => alert.detected_at >= since && alert.detected_at < until);
  const address = (number) => postsOf(query, periods[number], rows[number]);
  const edge = { stroke: "transparent", spanGaps: true, points: { show: false } };
  return timeChart({
    label: "Mood and number of posts over time", step, periods, address, marked: within(window),
    columns: [column(rows, "posts"), column(voices, "high"), column(voices, "low"), column(voices, "mean")],
    describe: (number) => between([
      ["mood ", score(voices[number]?.mean)],
      link(counted(rows[number].posts, "post"), address(number)),
      ...within(periods[number]).slice(0, 3).map((alert) => link(title(alert), alertAddress(alert))),
    ]),
    style: (spec) => ({
      series: [{ scale: "posts", fill: colour("bars"), width: 0, paths: uPlot.paths.bars({ size: barWidth(step) }), points: { show: false } }, edge, edge, line("up")],
      bands: [{ series: [2, 3], fill: colour("band") }],
      scales: { y: { range: moodRange }, posts: { range: (_, __, most) => [0, most / BARS_SHARE] } },
      axes: [{ values: moodTicks }],
      hooks: { draw: [(plot) => markAlerts(plot, spec.marked)] },
    }),
  });
}

// Each of `lines` has a `name`, a `query` and `rows`. `measure` is the key of the rows that is drawn.
export function linesChart({ label, lines, measure, format, posts, window, step }) {
  const periods = periodsOf(column(lines[0].rows, "start"), window);
  const tone = (place) => TONES[place % TONES.length];
  const describe = (number) => lines.map(({ name, query, rows }, place) =>
    h("span.key", h(`span.swatch.${tone(place)}.dash${place % DASHES.length}`), `${name} ${rows[number][measure] == null ? "–" : format(rows[number][measure])} `,
      link(counted(rows[number][posts], "post"), postsOf(query, periods[number], rows[number]))));
  return timeChart({
    label, step, periods, describe,
    columns: lines.map(({ rows }) => column(rows, measure)),
    address: (number) => postsOf(either(column(lines, "query")), periods[number], lines[0].rows[number]),
    style: () => ({
      series: lines.map((_, place) => line(tone(place), DASHES[place % DASHES.length])),
      axes: [{ values: (_, ticks) => ticks.map(format), size: 58 }],
    }),
  });
}

export function sparkline(values) {
  const points = values.map((value, x) => [x, value]).filter(([, value]) => value != null);
  if (points.length < 2) return h(".sparkline");
  const [lowest, highest] = [Math.min, Math.max].map((end) => end(...points.map(([, value]) => value)));
  const place = ([x, value]) => `${((x - points[0][0]) / (values.length - 1 - points[0][0])) * 100},${14 - (24 * (value - (lowest + highest) / 2)) / Math.max(highest - lowest, 0.3)}`;
  const holder = h(".sparkline", { "aria-hidden": "true" });
  holder.innerHTML = `<svg viewBox="0 0 100 28" preserveAspectRatio="none"><polyline points="${points.map(place).join(" ")}"/></svg>`; // numbers only
  return holder;
}

export function wordShift(drivers, address) {
  const largest = Math.max(...drivers.map(({ shift }) => Math.abs(shift)));
  return h(".bars", drivers.map(({ term, shift }) => [link(term, address(term)), h("span", meter(Math.abs(shift) / largest, shift < 0 ? "down" : "up"))]));
}

export function cycleShape(cycle) {
  const slots = Object.entries(cycle.shape);
  const [highest, every] = [Math.max(...Object.values(cycle.shape)), Math.ceil(slots.length / 7)];
  const bar = ([slot, value], place) => h("span", { title: `${slot}: ${count(value)} times the usual` },
    h("i", { style: `height: ${(100 * value) / highest}%` }), h("small", place % every ? "" : ["yearly", "weekly"].includes(cycle.name) ? slot.slice(0, 3) : slot));
  return h(".shape", { role: "img", "aria-label": `One turn of the ${cycle.name} cycle, which peaks ${cycle.peak}` }, slots.map(bar));
}
