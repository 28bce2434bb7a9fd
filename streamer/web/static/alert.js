import { moodChart, wordShift } from "./charts.js";
import { api, both, card, count, csv, failure, go, h, later, link, note, phrase, postList, score, signed, table, tile, url, when, zone } from "./dom.js";

const level = (alert, value) => (alert.measure === "mood" ? signed(value) : `${count(value)} an hour`);
const arrow = (alert) => h(`span.${alert.direction}`, { "aria-hidden": "true" }, alert.direction === "up" ? "▲ " : "▼ ");
const badge = (alert) => h(`span.badge.${alert.state === "open" ? "down" : "soft"}`, alert.state);

function title(alert) {
  const what = { mood: alert.direction === "up" ? "Mood rose" : "Mood fell", volume: "Posts surged" }[alert.measure] ?? "Posts stopped";
  return `${what} ${alert.subject ? `for ${alert.subject}` : alert.watch === "all" ? "across the feed" : `in ${alert.watch}`}`;
}

export function alertItem(alert) {
  return h("li",
    h(".row", h("a", { href: `/alerts/${alert.id}` }, arrow(alert), h("b", title(alert))), badge(alert)),
    note(`${when(alert.detected_at)} · ${level(alert, alert.before)} to ${level(alert, alert.after)}`),
    note(alert.terms.slice(0, 5).join(", ")));
}

function acknowledgement(alert) {
  if (alert.acknowledged_at) return note(`Acknowledged ${when(alert.acknowledged_at)}`);
  const onclick = async ({ target }) => target.replaceWith(await api(`alerts/${alert.id}/acknowledge`, {}, "POST").then(acknowledgement, failure));
  return h("button", { onclick }, "Acknowledge");
}

function targetsCard(alert) {
  const rows = alert.targets.map((target) => [target.term, target.before.toFixed(1), target.after.toFixed(1)]);
  return card("What it is about", null,
    alert.mood_toward != null && h("p", "Mood toward the watch's own terms: ", score(alert.mood_toward)),
    rows.length ? [table(["Target", "Before", "After"], rows), note("Praise less blame, in a hundred posts.")] : note("No one thing stands out."));
}

export async function alertPage(_, id) {
  const [alert, watches] = await Promise.all([api(`alerts/${id}`), api("watches")]);
  const watched = watches.find((watch) => watch.name === alert.watch).query;
  const query = alert.kind === "author" ? both(watched, `author:${phrase(alert.subject)}`) : watched;
  const during = { since: alert.started_at, until: alert.ended_at };
  const [start, length] = [new Date(alert.started_at), new Date(alert.detected_at) - new Date(alert.started_at)];
  const reach = Math.max(3 * length, alert.posts / length > 20 / 60e3 ? 3600e3 : 86400e3);
  const around = { since: new Date(start - 2 * reach).toISOString(), by: reach < 7200e3 ? "minute" : reach < 7 * 86400e3 ? "hour" : "day", tz: zone };
  const chart = async () => {
    const last = new Date((await api("status")).last_post);
    const span = { ...around, until: new Date(Math.max(Math.min(+start + 2 * reach, last), +start + length)).toISOString() };
    const rows = await (alert.kind === "author" ? api("mood", { query, ...span }) : api("watched", { watch: alert.watch, ...span }));
    return moodChart(rows, [alert], (period) => go(url("/posts", { query, ...period })));
  };
  const toTerm = (term) => url("/posts", { query: both(query, phrase(term)), ...during });
  const deliveries = alert.deliveries.map((one) => [one.target, one.event, one.state, one.problem]);
  return h(".stack",
    h(".row", h("", h("h1", arrow(alert), title(alert), " ", badge(alert)), note(`Began ${when(alert.started_at)}, detected ${when(alert.detected_at)}`, alert.ended_at && `, ended ${when(alert.ended_at)}`)), acknowledgement(alert)),
    alert.campaign && h(".card", failure({ message: alert.campaign_text
      ? `This may be a campaign: ${count(alert.campaign_accounts)} accounts posted “${alert.campaign_text}”`
      : "These posts look copied and pasted. This may be a campaign." })),
    h(".tiles", tile("Before", level(alert, alert.before)), tile("After", level(alert, alert.after)), tile("Posts", count(alert.posts)), tile("Authors", count(alert.authors)), tile("Severity", alert.severity)),
    card("Around the change", csv(`alerts/${id}`), later(chart)),
    h(".columns",
      h(".stack",
        card("The words that drove it", alert.terms.length > 0 && link("See their trend", "/trends", { terms: alert.terms.slice(0, 3).join(", "), since: around.since }),
          alert.drivers.length ? wordShift(alert.drivers.toSorted((a, b) => Math.abs(b.shift) - Math.abs(a.shift)), (term) => go(toTerm(term))) : note("No word stands out.")),
        targetsCard(alert)),
      h(".stack",
        card("Example posts", link("All its posts", "/posts", { query, ...during }), alert.examples.length ? postList(alert.examples) : note("There are none to show.")),
        card("Delivery", null, deliveries.length ? table(["Target", "Event", "State", "Problem"], deliveries) : note("Sent to nobody: it was found in history, is snoozed or filtered out, or the run has no target.")))));
}
