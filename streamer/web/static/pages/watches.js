// Adding, editing and removing watches.
import { get, go, send, url } from "../api.js";
import { h, later, note } from "../dom.js";
import { count, score, when } from "../format.js";
import { postList } from "../parts/posts.js";
import { acting, action, badge, card, checks, choice, csv, field, link, tile } from "../parts/widgets.js";
import { carried, changed, postsOf, zone } from "../view.js";

const SYNTAX = 'Words, "phrases", #tags, @mentions, prefix*, author:NAME, lang:CODE, label:negative, source:NAME, is:repost, FIELD:VALUE, FIELD:>NUMBER, AND, OR, NOT and brackets.';
const listed = (text) => text.split(",").map((item) => item.trim()).filter(Boolean);

async function preview(query) {
  const found = await get("preview", { query });
  const widen = ([term, wider]) => [badge(link(term, changed({ query: wider })), "up"), " "];
  return [
    h(".tiles", tile("Posts a day", count(found.posts_a_day)), tile("Mood", score(found.mean)), tile("Alerts it would have raised", count(found.alerts))),
    found.unknown_fields.length > 0 && note(`No post has had the field ${found.unknown_fields.join(", ")} yet.`),
    found.related.length > 0 && note("Widen it with: ", Object.entries(found.widened).map(widen)),
    found.examples.length ? [postList(found.examples), link("All its posts", postsOf(query))] : note("No stored post matches. It can still be watched."),
  ];
}

function newWatch(asked, watches) {
  const onsubmit = acting(async ({ target, submitter }) => {
    const watch = Object.fromEntries(new FormData(target));
    if (submitter.value === "preview") return go(changed(watch));
    watch.name = watch.name.trim();
    // A doubtful query is shown with its hint first, and added at the second asking.
    if (watch.query !== asked.query && (await get("hints", { query: watch.query })).length) return go(changed(watch));
    if (!watch.name) throw new Error("Give the watch a name.");
    if (watches.some(({ name }) => name === watch.name)) throw new Error(`There is a watch named ${watch.name}. Edit it below, or choose another name.`);
    await send("watches", watch);
    target.reset();
    go(url("/watches", { tz: zone() }));
  });
  return h("form", { onsubmit },
    field("Name", "name", asked.name), field("Query", "query", asked.query, { wide: true, required: true, placeholder: "bag OR luggage" }),
    h("button", { value: "preview" }, "Preview"), h("button.primary", { value: "add" }, "Add"));
}

function editor(watch, isFromConfig, targets) {
  const address = `watches/${encodeURIComponent(watch.name)}`;
  const onsubmit = acting(async ({ target }) => {
    const form = new FormData(target);
    const { query, names, muted, severity, direction, false_alarms } = Object.fromEntries(form);
    await send(address, { query, names: names && listed(names) || [], muted: listed(muted), severity, direction, false_alarms: Number(false_alarms), kinds: form.getAll("kinds"), targets: form.getAll("targets") });
    target.closest("details").open = false;
    target.closest("details").querySelector("summary").focus();
  });
  const remove = () => confirm(`Remove the watch ${watch.name} and its alerts?`) && send(address, undefined, "DELETE");
  return h("details", h("summary", { "aria-label": `Edit ${watch.name}` }, "Edit"),
    isFromConfig && note("The next run sets this watch back to what its config file says. Change it there to keep a change."),
    h("form", { onsubmit, "aria-label": `Settings of ${watch.name}` },
      watch.query && [field("Query", "query", watch.query, { wide: true, required: true }), field("Names of the thing, with commas between", "names", watch.names.join(", "), { wide: true })],
      field("Muted authors, with commas between", "muted", watch.muted.join(", "), { wide: true }),
      choice("Send from severity", "severity", watch.severity, { low: "low", medium: "medium", high: "high" }),
      choice("Send when it goes", "direction", watch.direction, { "": "either way", down: "down", up: "up" }),
      field("False alarms a month", "false_alarms", watch.false_alarms, { type: "number", min: 0.01, max: 100, step: "any", required: true }),
      checks("Send only these kinds (none ticked is all)", "kinds", ["mood", "volume", "silence", "author"], watch.kinds),
      targets.length > 0 && checks("Send only to (none ticked is all)", "targets", targets, watch.targets),
      h(".buttons", h("button.primary", "Save"), watch.query && action("Remove", remove, { "aria-label": `Remove ${watch.name}` }))));
}

function watchItem(watch, standing, status) {
  const snooze = status.snoozes.find(({ kind, name }) => kind === "watch" && name === watch.name);
  const setSnooze = (span) => () => send(`watches/${encodeURIComponent(watch.name)}/snooze`, { span });
  return h("li", { "data-key": watch.name },
    h(".row",
      h("span", link(h("b", watch.name), carried("/", { watch: watch.name, query: null })), " ",
        h("span.badges", standing?.from_config && badge("from the config file"), watch.muted.length > 0 && badge(`${watch.muted.length} muted`), snooze && badge(`snoozed until ${when(snooze.until)}`, "down"))),
      action(snooze ? "End snooze" : "Snooze 2 hours", setSnooze(snooze ? null : "2h"))),
    h("p.text", watch.query ? h("code", watch.query) : "Every post"),
    editor(watch, standing?.from_config, [...new Set([...status.feed.targets, ...watch.targets])]));
}

export async function watchesPage(asked, status) {
  const [watches, standings] = await Promise.all([get("watches"), get("standings")]);
  return [
    h("h1", "Watches"),
    card("New watch", null, newWatch(asked, watches), note(SYNTAX)),
    asked.query && card("In the last twelve weeks", null, later(() => preview(asked.query))),
    card("Watching", csv("watches"), h("ul.list", watches.map((watch) => watchItem(watch, standings.find((one) => one.watch === watch.name), status)))),
  ];
}
