// One alert: what changed, why, and who has heard of it.
import { get, send, url } from "../api.js";
import { failure, h, later, note } from "../dom.js";
import { count, counted, score, when } from "../format.js";
import { moodChart, wordShift } from "../parts/charts.js";
import { acknowledgement, alertLink, arrow, badges, level, title } from "../parts/incidents.js";
import { postList } from "../parts/posts.js";
import { targetsTable } from "../parts/targets.js";
import { action, between, card, csv, link, table, tile } from "../parts/widgets.js";
import { both, byAuthor, phrase } from "../query.js";
import { STEPS, changed, iso, postsOf, spanOf, stepOf, zone } from "../view.js";

// Some time before the change, and after it for as long as it has lasted.
function around(alert, end) {
  const [start, detected] = [Date.parse(alert.started_at), Date.parse(alert.detected_at)];
  const isBusy = alert.posts / ((detected - start) / STEPS.minute) > 20;
  const reach = Math.max(6 * (detected - start), isBusy ? STEPS.hour : 2 * STEPS.day);
  return { since: iso(start - reach), until: iso(Math.max(Math.min(Date.parse(alert.ended_at ?? end) + reach / 2, Date.parse(end)), detected + STEPS.minute)) };
}

async function chart(alert, query, window) {
  const step = stepOf(window);
  const [rows, voices] = await Promise.all([get("mood", { query, ...window, by: step }), alert.kind === "author" ? undefined : get("watched", { watch: alert.watch, ...window, by: step })]);
  return moodChart({ rows, voices, alerts: [alert], query, window, step });
}

function aboutCard(alert, query, during) {
  const rows = alert.targets.map((target) => [target.term, target.before.toFixed(1), target.after.toFixed(1)]);
  return card("What it is about", link("All its themes", url("/themes", { query, ...during, tz: zone() })),
    alert.themes.length > 0 && h("p", "Themes that grew: ", h("b", alert.themes.join("; "))),
    alert.mood_toward != null && h("p", "Mood toward the watch's own terms: ", score(alert.mood_toward)),
    rows.length ? [table(["Target", "Before", "After"], rows), note("Praise less blame, in a hundred posts.")] : note("No one thing is praised or blamed more than before."));
}

function deliveryCard(incident, status) {
  const retry = (alert, target) => action("Retry now", () => send(`alerts/${alert.id}/retry`, { target }), { "aria-label": `Retry ${target}` });
  const line = (alert, one) => [
    one.target, between([one.event, incident.alerts.length > 1 && h("span.soft", `${title(alert)}, ${when(alert.detected_at)}`)]), between([one.state, one.attempts > 1 && `${one.attempts} tries`, one.problem && h("span.down", one.problem)]),
    ["waiting", "failed"].includes(one.state) && retry(alert, one.target),
  ];
  const rows = incident.alerts.flatMap((alert) => alert.deliveries.filter(({ state }) => state !== "merged").map((one) => line(alert, one)));
  return card("Delivery", null,
    h("", rows.length ? table(["Target", "Message", "State", ""], rows) : note("Sent to nobody: it was found in history, is snoozed or filtered out, or the run has no target.")),
    status.feed.targets.length > 0 && targetsTable(status));
}

export async function alertPage(asked, status) {
  const [alert, incident, standings] = await Promise.all([get(`alerts/${asked.id}`), get(`alerts/${asked.id}/incident`), get("standings")]);
  const query = both(standings.find(({ watch }) => watch === alert.watch).query, alert.kind === "author" && byAuthor(alert.subject) || "");
  const end = spanOf({}, status).window.until;
  const during = { since: alert.started_at, until: alert.ended_at ?? (end > alert.started_at ? end : null) };
  const { window } = spanOf({ ...around(alert, end), zoom: asked.zoom }, status);
  const total = () => get("search", { query, ...during, limit: 1 }).then((found) => link(count(found.total), postsOf(query, during, found)));
  const drivers = alert.drivers.toSorted((a, b) => Math.abs(b.shift) - Math.abs(a.shift));
  const others = incident.alerts.filter((one) => one.id !== alert.id);
  const campaign = alert.campaign_text ? `${counted(alert.campaign_accounts, "account")} posted “${alert.campaign_text}”` : "these posts look copied and pasted.";
  return [
    h("", h(".row", h("h1", arrow(alert), title(alert)), badges({ ...incident, state: alert.state, severity: alert.severity })),
      note(`Began ${when(alert.started_at)}, detected ${when(alert.detected_at)}`, alert.ended_at && `, ended ${when(alert.ended_at)}`, ` · ${zone()}`)),
    h("section.card", { "data-key": "acknowledgement" }, acknowledgement(incident, alert)),
    alert.campaign && h(".card", { "data-key": "campaign" }, failure({ message: `This may be a campaign: ${campaign}` })),
    h(".tiles", { "data-key": "figures" }, tile("Before", level(alert, alert.before)), tile("After", level(alert, alert.after)), tile("At its furthest", level(alert, alert.peak)), tile("Posts while it lasted", later(total, { live: true }))),
    card("Around the change", asked.zoom ? link("Zoom out", changed({ zoom: null })) : csv(`alerts/${alert.id}`), later(() => chart(alert, query, window), { live: true })),
    h(".columns", { "data-key": "reasons" },
      h(".stack",
        card("The words that drove it", drivers.length > 0 && link("See their trend", url("/trends", { terms: alert.terms.slice(0, 3).join(", "), ...window })),
          drivers.length ? wordShift(drivers, (term) => postsOf(both(query, phrase(term)), during)) : note("No word stands out.")),
        aboutCard(alert, query, during),
        others.length > 0 && card("In the same incident", null, h("ul.list", others.map(alertLink)))),
      h(".stack",
        card("Example posts", link("All its posts", postsOf(query, during)), alert.examples.length ? postList(alert.examples) : note("There are none to show.")),
        deliveryCard(incident, status))),
  ];
}
