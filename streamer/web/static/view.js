// The view: the query, range, zoom, step and zone that the URL holds, and that go along from page to page.
import { url } from "./api.js";

const MINUTE = 60e3;
const DAY = 1440 * MINUTE;
export const RANGES = { "3h": 180 * MINUTE, "24h": DAY, "7d": 7 * DAY, "30d": 30 * DAY, "1y": 365 * DAY, all: Infinity };
export const STEPS = { minute: MINUTE, hour: 60 * MINUTE, day: DAY, week: 7 * DAY, month: 30 * DAY };
const COMFORTABLE_POINTS = 200;
export const CROWDED_POINTS = 80; // for several lines
const MOST_POINTS = 2000;
const CARRIED = ["query", "range", "since", "until", "zoom", "by", "tz"];

export const iso = (time) => new Date(time).toISOString().replace(/\.\d+/, "");
export const parameters = () => Object.fromEntries(new URLSearchParams(location.search));
export const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
export const zone = () => parameters().tz || ownZone;

// A moment as the clocks of the view's zone show it, and back.
export const wallTime = (time) => new Date(time).toLocaleString("sv", { timeZone: zone() }).slice(0, 16).replace(" ", "T");
export function fromWallTime(text) {
  const wall = Date.parse(`${text}Z`);
  const corrected = (guess) => guess + wall - Date.parse(`${wallTime(guess)}Z`);
  return corrected(corrected(wall));
}

// The address of a page with this view, and of this page with some changes.
export function carried(path, changes = {}) {
  const asked = parameters();
  return url(path, { ...Object.fromEntries(CARRIED.map((name) => [name, asked[name]])), ...changes });
}
export const changed = (changes) => url(location.pathname, { ...parameters(), offset: null, as_of: null, ...changes });

// The address of the list of exactly these posts, given the row that counted them.
export const postsOf = (query, { since, until } = {}, { as_of } = {}, more = {}) =>
  url("/posts", { query, range: since ? null : "all", since, until, ...more, as_of, tz: zone() });

export const offsetOf = (asked) => Math.max(Number.parseInt(asked.offset) || 0, 0);

function timeOf(text) {
  const time = /^\d{4}-\d\d-\d\d(T\d\d:\d\d)?$/.test(text) ? fromWallTime(text.padEnd(16, "T00:00")) : Date.parse(text);
  if (Number.isNaN(time)) throw new Error(`The address gives “${text}” as a time. Choose the range again.`);
  return time;
}

// The range in UTC. A named one ends with the feed's latest post, so that it moves on with a live feed and suits an old one.
export function spanOf(asked, status, usual = "7d") {
  const [first, last] = [Date.parse(status.first_post), Date.parse(status.feed.latest_post ?? status.last_post) + MINUTE];
  const [since, until] = asked.zoom?.split("/") ?? [asked.since, asked.until];
  const range = since || until ? null : asked.range in RANGES ? asked.range : usual;
  const start = since ? timeOf(since) : Math.max(first, last - (RANGES[range] ?? Infinity));
  if (until && timeOf(until) <= start && since) throw new Error("The range in the address ends before it starts.");
  return { range, window: { since: iso(start), until: iso(until ? timeOf(until) : Math.max(last, start + MINUTE)), tz: zone() } };
}

// The step that was asked for, or a longer one if that would give more points than a chart can show.
export function stepOf({ since, until }, asked, comfortable = COMFORTABLE_POINTS) {
  const names = Object.keys(STEPS);
  const fits = (name) => (Date.parse(until) - Date.parse(since)) / STEPS[name] <= (asked in STEPS ? MOST_POINTS : comfortable);
  return names.slice(Math.max(names.indexOf(asked), 0)).find(fits) ?? "month";
}

// The range of each period. The first and the last are cut to the window, as their counts are.
export const periodsOf = (starts, { since, until }) =>
  starts.map((start, number) => ({ since: start < since ? since : start, until: starts[number + 1] ?? until }));
