// A chart over time, drawn by uPlot. Its periods can be chosen by pointer or by keyboard, and a touch still scrolls the page.
import { go } from "../api.js";
import { h, patch } from "../dom.js";
import { formatted, periodName } from "../format.js";
import { STEPS, changed, iso, zone } from "../view.js";

const HEIGHT = 300;
const LEAST_DRAG = 8; // pixels, below which a drag is a click
const DARK = matchMedia("(prefers-color-scheme: dark)");

export function colour(name) {
  const probe = document.body.appendChild(h("span", { style: `color: var(--${name})` }));
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function tickNames(_, ticks, __, ___, seconds) {
  const isMidnight = (time) => formatted(time, { timeStyle: "short", hourCycle: "h23" }).endsWith("00:00");
  const parts = (time) =>
    seconds >= 365 * 86400 ? { year: "numeric" }
    : seconds >= 28 * 86400 ? { month: "short", year: "numeric" }
    : seconds >= 86400 || isMidnight(time) ? { day: "numeric", month: "short" }
    : { timeStyle: "short" };
  return ticks.map((tick) => formatted(1000 * tick, parts(1000 * tick)));
}

/* `spec` has the `label`, the `step` and the `periods`; `columns` of values, and `style(spec)` for uPlot's options for them;
   `describe(number)` for what to say of a period, with links; and `address(number)` for where a click on it leads. */
export function timeChart(spec) {
  const [area, readout] = [h(".plot", { tabindex: 0, role: "group", "aria-label": `${spec.label}. The arrow keys choose a period, and Enter opens its posts.` }), h("p.readout", { "aria-live": "polite" })];
  const chart = h(".chart", { "data-key": spec.label }, area, readout);
  let [plot, chosen, pressedAt] = [null, null, null];
  const middles = () => spec.periods.map(({ since, until }) => (Date.parse(since) + Date.parse(until)) / 2000);
  const data = () => [middles(), ...spec.columns];

  function choose(number) {
    chosen = number ?? chosen;
    const shown = Math.min(chosen ?? Infinity, spec.periods.length - 1);
    patch(readout, h("b", periodName(spec.periods[shown].since, spec.step)), " ", spec.describe(shown));
  }

  function zoom({ select }) {
    if (select.width < LEAST_DRAG) return plot.setSelect({ width: 0 }, false);
    const [first, last] = [select.left, select.left + select.width].map((left) => spec.periods[plot.posToIdx(left)]);
    go(changed({ zoom: `${iso(first.since)}/${iso(last.until)}`, by: null }));
  }

  function draw() {
    plot?.destroy();
    const { axes, scales, hooks, series, ...rest } = spec.style(spec);
    const axis = (own) => ({ stroke: colour("soft"), font: "12px system-ui", grid: { stroke: colour("line"), width: 1 }, ticks: { show: false }, size: 50, ...own });
    const range = () => [spec.periods[0].since, spec.periods.at(-1).until].map((time) => Date.parse(time) / 1000);
    plot = new uPlot({
      ...rest, width: area.clientWidth, height: HEIGHT, legend: { show: false }, series: [{}, ...series],
      tzDate: (seconds) => uPlot.tzDate(new Date(1000 * seconds), zone()),
      scales: { x: { range }, ...scales },
      axes: [axis({ values: tickNames, grid: { show: false }, size: 28, space: 80 }), ...axes.map(axis)],
      cursor: { y: false, drag: { setScale: false }, bind: { dblclick: () => null } },
      hooks: { ...hooks, setCursor: [({ cursor }) => choose(cursor.idx)], setSelect: [zoom] },
    }, data(), area);
    plot.over.onpointerdown = (event) => (pressedAt = event);
    // A finger has no hover, so its tap only shows the period, whose links are below the chart.
    plot.over.onpointerup = (event) => {
      if (!pressedAt || event.button !== 0 || Math.abs(event.clientX - pressedAt.clientX) >= LEAST_DRAG) return;
      const number = plot.posToIdx(event.offsetX);
      if (event.pointerType === "touch") choose(number);
      else go(spec.address(number));
    };
  }

  area.onkeydown = (event) => {
    const last = spec.periods.length - 1;
    const now = chosen ?? last;
    if (event.key === "Enter") return go(spec.address(now));
    const next = { ArrowLeft: Math.max(now - 1, 0), ArrowRight: Math.min(now + 1, last), Home: 0, End: last }[event.key];
    if (next == null) return;
    event.preventDefault();
    plot.setCursor({ left: plot.valToPos(middles()[next], "x"), top: 10 }, false);
    choose(next);
  };

  // It is drawn once it has a width, and follows that width and the colour scheme.
  const observer = new ResizeObserver(() => {
    if (area.isConnected) return plot ? plot.setSize({ width: area.clientWidth, height: HEIGHT }) : (draw(), DARK.addEventListener("change", draw));
    plot?.destroy();
    observer.disconnect();
    DARK.removeEventListener("change", draw);
  });
  observer.observe(area);
  choose(null);

  chart.renew = (fresh) => {
    const isAlike = fresh.spec.columns.length === spec.columns.length;
    Object.assign(spec, fresh.spec);
    if (plot) isAlike ? plot.setData(data()) : draw();
    choose(null);
  };
  return Object.assign(chart, { spec });
}

export const barWidth = (step) => [0.85, STEPS[step] >= STEPS.day ? 60 : 30, 1];
