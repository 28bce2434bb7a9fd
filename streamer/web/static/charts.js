// Charts, drawn by Plotly. Times go to it as the viewer's clock shows them.
import { h } from "./dom.js";

const SERIES = ["#2f7de1", "#e08a00", "#009e73", "#cc79a7", "#56b4e9", "#8a7dea"];
const DASHES = ["solid", "dash", "dot", "dashdot"];
const BAND = "rgba(128, 144, 168, 0.2)";
const GREY = "rgba(128, 144, 168, 0.6)";
const [UP, DOWN] = SERIES;

// Plotly reads a little HTML in labels.
const inert = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const local = (time) => new Date(new Date(time) - new Date(time).getTimezoneOffset() * 60000).toISOString().slice(0, 19);
const toMinute = (shown) => shown.replace(" ", "T").padEnd(16, "T00:00").slice(0, 16);
const column = (rows, name) => rows.map((row) => row[name]);

function chart(label, height, traces, layout = {}, handlers = {}) {
  const element = h(".chart", { role: "img", "aria-label": label, style: `height: ${height}px` });
  const axis = (own) => ({ gridcolor: BAND, zerolinecolor: GREY, automargin: true, fixedrange: true, ...own });
  const draw = () => {
    const font = { family: "system-ui, sans-serif", size: 12, color: getComputedStyle(element.appendChild(h("span.soft"))).color };
    const whole = {
      font, height, paper_bgcolor: "transparent", plot_bgcolor: "transparent", showlegend: false, margin: { l: 4, r: 4, t: 6, b: 4 }, hoverlabel: { bgcolor: "#1b2330", bordercolor: "#1b2330", font: { color: "#fff" } },
      ...layout, xaxis: axis({ showgrid: false, ...layout.xaxis }), yaxis: axis(layout.yaxis), yaxis2: axis(layout.yaxis2),
    };
    Plotly.newPlot(element, traces, whole, { displayModeBar: false, showTips: false });
    for (const [name, handler] of Object.entries(handlers)) element.on(`plotly_${name}`, handler);
  };
  // It is drawn once it has a width, and follows that width.
  const observer = new ResizeObserver(() => {
    if (element.isConnected) return element.data ? Plotly.Plots.resize(element) : draw();
    if (element.data) {
      Plotly.purge(element);
      observer.disconnect();
    }
  });
  observer.observe(element);
  return element;
}

function overTime(label, traces, layout, starts, onPeriod, onZoom) {
  const click = ({ points: [point] }) => {
    const place = starts.map(local).findLastIndex((start) => new Date(start) <= new Date(toMinute(point.x)));
    onPeriod({ since: starts[place], until: starts[place + 1] }, point.data.meta);
  };
  const relayout = (change) => {
    const [since, until] = [0, 1].map((end) => change[`xaxis.range[${end}]`]);
    if (since) onZoom?.({ since: toMinute(since), until: toMinute(until) });
  };
  const legend = { traceorder: "normal", orientation: "h", x: 0, y: 1, yanchor: "bottom" };
  return chart(label, 380, traces, { showlegend: true, legend, ...layout, xaxis: { anchor: "y2", fixedrange: false } }, { click, relayout });
}

export function moodChart(rows, alerts, onPeriod) {
  const x = column(rows, "start").map(local);
  const edge = (name) => ({ x, y: column(rows, name), mode: "lines", line: { width: 0 }, hoverinfo: "skip", connectgaps: true });
  const marked = alerts.filter((alert) => alert.detected_at >= rows[0].start);
  const near = (alert) => rows.findLast((row) => row.start <= alert.detected_at && row.mean != null)?.mean ?? 0;
  const traces = [
    { x, y: column(rows, "mean"), name: "mood", mode: rows.length < 40 ? "lines+markers" : "lines", line: { color: UP, width: 2 }, connectgaps: true, hovertemplate: "%{x}: %{y:+.2f}<extra></extra>", zorder: 1 },
    ...(rows.some((row) => row.low != null) ? [{ ...edge("low"), showlegend: false }, { ...edge("high"), name: "expected", fill: "tonexty", fillcolor: BAND }] : []),
    {
      x: column(marked, "detected_at").map(local), y: marked.map(near), name: "alert", mode: "markers", text: column(marked, "kind"), hovertemplate: "%{text} alert, %{x}<extra></extra>", zorder: 2,
      marker: { size: 14, color: DOWN, symbol: marked.map((alert) => `triangle-${alert.direction}`) },
    },
    { x, y: column(rows, "posts"), name: "posts", type: "bar", yaxis: "y2", marker: { color: GREY }, hovertemplate: "%{x}: %{y} posts<extra></extra>" },
  ];
  const layout = { hovermode: "closest", hoverdistance: -1, yaxis: { domain: [0.28, 1], tickformat: "+.2~f" }, yaxis2: { domain: [0, 0.2], nticks: 3, tickformat: "~s" } };
  return overTime("Mood and number of posts over time", traces, layout, column(rows, "start"), onPeriod);
}

export function trendChart(rows, onPeriod, onZoom) {
  const terms = [...Map.groupBy(rows, (row) => row.term)];
  const traces = terms.flatMap(([term, own], number) => {
    const line = { color: SERIES[number % SERIES.length], dash: DASHES[number % DASHES.length], width: 1.8 };
    const common = { x: column(own, "start").map(local), name: inert(term), meta: term, legendgroup: number, mode: own.length < 40 ? "lines+markers" : "lines", line };
    return [
      { ...common, y: column(own, "share"), text: column(own, "count"), hovertemplate: "%{x}: %{text} posts, %{y:.2%}" },
      { ...common, y: column(own, "mean"), yaxis: "y2", showlegend: false, connectgaps: true, line: { ...line, width: 1.2 }, hovertemplate: "%{x}: mood %{y:+.2f}" },
    ];
  });
  const layout = {
    hoverdistance: -1,
    yaxis: { domain: [0.34, 1], tickformat: "~%", rangemode: "tozero", title: { text: "share of posts" } },
    yaxis2: { domain: [0, 0.26], tickformat: "+.2~f", nticks: 4, title: { text: "mood" } },
  };
  return overTime("Share of posts and mood of each term", traces, layout, column(terms[0][1], "start"), onPeriod, onZoom);
}

export function sparkline(rows) {
  const trace = { y: column(rows, "mean"), mode: "lines", connectgaps: true, line: { color: UP, width: 1.5 }, hoverinfo: "skip" };
  return chart("Mood over the range", 44, [trace], { xaxis: { visible: false }, yaxis: { visible: false } });
}

export function wordShift(drivers, onTerm) {
  const shifts = column(drivers, "shift");
  const trace = { x: shifts, y: column(drivers, "term").map(inert), type: "bar", orientation: "h", marker: { color: shifts.map((shift) => (shift < 0 ? DOWN : UP)) }, text: column(drivers, "posts"), textposition: "none", hovertemplate: "%{y}: %{text} posts<extra></extra>" };
  const layout = { xaxis: { showgrid: true }, yaxis: { autorange: "reversed", type: "category", ticksuffix: "  " } };
  return chart("Each word's part in the change", 40 + 26 * drivers.length, [trace], layout, { click: ({ points }) => onTerm(drivers[points[0].pointIndex].term) });
}

export function cycleShape(cycle, onClick) {
  const x = Object.keys(cycle.shape).map((slot) => (["yearly", "weekly"].includes(cycle.name) ? slot.slice(0, 3) : slot));
  const trace = { x, y: Object.values(cycle.shape), type: "bar", marker: { color: UP }, hovertemplate: "%{x}: %{y:.2f} times the usual<extra></extra>" };
  return chart(`One turn of the ${cycle.name} cycle`, 190, [trace], { xaxis: { type: "category" }, yaxis: { ticksuffix: "×", nticks: 4 } }, { click: onClick });
}
