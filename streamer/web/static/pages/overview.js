// Is anything wrong now?
import { get, go } from "../api.js";
import { h, later, note } from "../dom.js";
import { count, counted, score, signed, when } from "../format.js";
import { moodChart, sparkline } from "../parts/charts.js";
import { heading, stepChoice, stepNote } from "../parts/controls.js";
import { incidentItem } from "../parts/incidents.js";
import { badge, card, csv, link, table } from "../parts/widgets.js";
import { carried, changed, postsOf, spanOf, stepOf } from "../view.js";
import { rejectsCard } from "./start.js";

const MOST_CARDS = 12;
const MOST_INCIDENTS = 6;
const VERDICTS = { lower: ["▼ lower than usual", "down"], higher: ["▲ higher than usual", "up"], usual: ["as usual"], unknown: ["too early to say"] };

function standingCard(standing, isChosen) {
  const hours = (Date.parse(standing.until) - Date.parse(standing.since)) / 3600e3;
  return h(`.card.standing.${isChosen ? "chosen" : ""}`, { "data-key": standing.watch },
    h(".row", h("h2", link(standing.query ? standing.watch : "All posts", changed({ watch: standing.watch }), { "aria-current": isChosen && "true" })), badge(...VERDICTS[standing.verdict])),
    h("p", h("span.figure", score(standing.mean)), h("span.soft", standing.usual == null ? "" : ` usually ${signed(standing.usual)}`)),
    note(link(counted(standing.posts, "post"), postsOf(standing.query, standing, standing)), ` in the latest ${hours > 24 ? counted(hours / 24, "day") : counted(hours, "hour")}`),
    sparkline(standing.days));
}

async function chart({ watch, query }, window, step) {
  const asked = { ...window, by: step };
  const [rows, voices, alerts] = await Promise.all([get("mood", { query, ...asked }), get("watched", { watch, ...asked }), get("alerts", { watch, ...window })]);
  return moodChart({ rows, voices, alerts, query, window, step });
}

async function rising() {
  const rows = await get("rising", { limit: 6 });
  const line = (row) => [link(row.term, carried("/trends", { terms: row.term })), row.expected < 1 ? "new" : `${count(row.count / row.expected)} times`, score(row.mean)];
  return rows.length ? table(["Term", "Against its usual", "Mood"], rows.map(line)) : note("Nothing is far above its usual level.");
}

function feedCard(status) {
  const figures = { Stored: link(counted(status.posts, "post"), postsOf("", { since: status.first_post })), "Latest post": when(status.feed.latest_post ?? status.last_post), "Scored by": status.model };
  return card("The feed", null,
    h("ul.list", Object.entries(figures).map(([name, value]) => h("li.row", note(name), h("span", value)))),
    status.gaps.map((gap) => note(`${gap.source} has a gap from ${when(gap.since)} to ${when(gap.until)}: ${gap.reason}.`)));
}

export async function overviewPage(asked, status) {
  const span = spanOf(asked, status);
  const [standings, incidents] = await Promise.all([get("standings"), get("incidents", { ...span.window, limit: MOST_INCIDENTS })]);
  const chosen = standings.find(({ watch }) => watch === (asked.watch ?? "all"));
  if (!chosen) throw new Error(`There is no watch named ${asked.watch}. It may have been removed.`);
  const first = standings.toSorted((a, b) => (b.verdict === "lower") - (a.verdict === "lower")).slice(0, MOST_CARDS);
  const step = stepOf(span.window, asked.by);
  const steps = h("form.inline", stepChoice(asked, { onchange: ({ target }) => go(changed({ by: target.value })) }), csv("watched", { watch: chosen.watch, ...span.window, by: asked.by || step }));
  return [
    heading("Overview", asked, span),
    h(".tiles", { "data-key": "standings" },
      standings.filter((one) => one === chosen || first.includes(one)).map((one) => standingCard(one, one === chosen)),
      (standings.length < 3 || standings.length > MOST_CARDS) && h("a.card", { href: carried("/watches", { query: null }) },
        h("h2.up", standings.length > MOST_CARDS ? "All watches" : "Add a watch"), note("Follow a brand, a topic or a person."))),
    card(chosen.query ? `Mood of ${chosen.watch}` : "Mood of all posts", steps,
      later(() => chart(chosen, span.window, step), { live: true }),
      stepNote(asked, step),
      note("The line counts each voice once, as alerts do: it leaves out reposts and copies, and takes three posts an hour from one author. The bars and the cards count every post. The band is what was expected. Choose a period to read its posts. With a mouse, drag to zoom.")),
    h(".columns", { "data-key": "columns" },
      card("Incidents", link("All of them", carried("/alerts")), incidents.length ? h("ul.list", incidents.map(incidentItem)) : note("None in this range.")),
      h(".stack", card("Rising now", csv("rising"), later(rising, { live: true })), feedCard(status))),
    status.rejected > 0 && later(() => rejectsCard(status), { key: `rejected ${status.rejected}` }),
  ];
}
