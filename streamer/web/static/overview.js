import { alertItem } from "./alert.js";
import { moodChart, sparkline } from "./charts.js";
import { api, card, count, csv, failure, go, h, later, link, note, score, table, url, when, zone } from "./dom.js";

// Hours back from the latest post, and the period that suits them.
const RANGES = { "3h": [3, "minute"], "2d": [48, "hour"], "7d": [168, "hour"], "30d": [720, "day"], "1y": [8760, "week"] };
const MOST_CARDS = 12;

function health(status) {
  const live = status.partitions.filter((part) => part.state !== "stopped");
  const lag = live.reduce((sum, part) => sum + (part.lag ?? 0), 0);
  const state = status.problems.length ? h("span.badge.down", "needs attention") : h(`span.badge.${live.length ? "up" : ""}`, live.length ? "live" : "no run is reading");
  const figures = { Posts: count(status.posts), "Latest post": when(status.last_post), Waiting: count(lag), Rejected: count(status.rejected) };
  return card("Feed health", state, status.problems.map((message) => failure({ message })), h("ul.list", Object.entries(figures).map(([name, value]) => h("li.row", note(name), value))));
}

function watchCard({ watch, rows }, alerts, asked, chosen) {
  const rated = rows.filter((row) => row.mean != null);
  const total = (of, some) => some.reduce((sum, row) => sum + of(row), 0);
  const mean = rated.length ? total((row) => row.mean * row.posts, rated) / total((row) => row.posts, rated) : null;
  const open = alerts.filter((alert) => alert.watch === watch.name && alert.state === "open").length;
  return h("a.card", { href: url("/", { ...asked, watch: watch.name }), "aria-current": watch === chosen && "true" },
    h(".row", h("h2", watch.name), open > 0 && h("span.badge.down", `${open} open`)),
    h(".row", h(".figure", score(mean)), note(`${count(total((row) => row.posts, rows))} posts`)),
    sparkline(rows));
}

function risingCard(rows) {
  const lines = rows.map((row) => [link(row.term, "/trends", { terms: row.term }), count(row.count), count(row.expected), score(row.mean)]);
  return rows.length ? table(["Term", "Posts", "Expected", "Mood"], lines) : note("Nothing is far above its usual level.");
}

async function content(asked, status) {
  if (!status.last_post) {
    return [h("h1", "Overview"), card("No posts yet", null, note("Run `moodwatch run` with a file or a topic. This page fills in by itself."))];
  }
  const range = asked.range in RANGES ? asked.range : "7d";
  const [hours, by] = RANGES[range];
  const end = Math.min(new Date(status.last_post), Date.now());
  const since = new Date(Math.max(end - hours * 3600e3, new Date(status.first_post))).toISOString();
  const span = { since, until: new Date(end + 60e3).toISOString(), tz: zone, by };
  const [watches, alerts] = await Promise.all([api("watches"), api("alerts", { since })]);
  const chosen = watches.find((watch) => watch.name === asked.watch) ?? watches[0];
  const summary = async (watch) => ({ watch, rows: await api("watched", { watch: watch.name, band: watch === chosen, ...span }) });
  const carded = await Promise.all([...new Set([...watches.slice(0, MOST_CARDS), chosen])].map(summary));
  const { rows } = carded.find(({ watch }) => watch === chosen);
  const ranges = Object.keys(RANGES).map((name) => h("a", { href: url("/", { ...asked, range: name }), "aria-current": name === range && "true" }, name));
  const toPosts = (period) => go(url("/posts", { query: chosen.query, ...period }));
  return [
    h(".row", h("h1", "Overview"), h("nav.ranges", { "aria-label": "Range" }, ranges)),
    card(chosen.query ? `Mood of ${chosen.name}` : "Mood of all posts", csv("watched", { watch: chosen.name, ...span }),
      moodChart(rows, alerts.filter((alert) => alert.watch === chosen.name), toPosts),
      note("Click a point to read its posts, or ", link("read all of them", "/posts", { query: chosen.query, since }), ".")),
    h(".tiles", carded.map((one) => watchCard(one, alerts, asked, chosen)), h("a.card", { href: "/watches" }, h("h2.up", watches.length > MOST_CARDS ? "All watches" : "Add a watch"), note("Follow a brand, a topic or a person."))),
    h(".columns",
      card("Alerts", csv("alerts", { since }), alerts.length ? h("ul.list", alerts.toReversed().slice(0, 20).map(alertItem)) : note("None in this range. Try a longer one.")),
      h(".stack", card("Rising", csv("rising"), later(async () => risingCard(await api("rising", { limit: 6 })))), health(status))),
  ];
}

export async function overviewPage(asked) {
  const page = h(".stack");
  let shown = null;
  const update = async () => {
    const status = await api("status");
    const version = JSON.stringify([status.posts, status.watched_until, status.open_alerts, status.problems]);
    // Redrawing would take the keyboard's place from someone who is moving through the page.
    if (version === shown || page.querySelector(":focus-visible")) return;
    page.replaceChildren(...(await content(asked, status)));
    shown = version;
  };
  await update();
  page.refresh = () =>
    update().catch((error) => {
      if (shown) page.prepend(failure(error));
      shown = null;
    });
  return page;
}
