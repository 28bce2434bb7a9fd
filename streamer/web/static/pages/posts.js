// Search, with the total, a breakdown by label or field, and the whole result as a file.
import { get, go } from "../api.js";
import { h, later, note } from "../dom.js";
import { count, counted, score } from "../format.js";
import { filters, heading, queryField } from "../parts/controls.js";
import { postList } from "../parts/posts.js";
import { card, choice, csv, link, meter, table } from "../parts/widgets.js";
import { both } from "../query.js";
import { changed, offsetOf, spanOf } from "../view.js";

const PAGE = 30;
const LABELS = ["negative", "neutral", "positive", "unrated"];
const ORDERS = { newest: "newest", oldest: "oldest", negative: "most negative", positive: "most positive", reposted: "most reposted", unsure: "least sure" };

// What pins a list to the posts that a row counted.
const pinned = ({ since, until }, { as_of }) => ({ since, until, range: null, zoom: null, as_of });

// The list holds still, so later posts are only announced.
async function newer(query, window) {
  const listedAsOf = document.querySelector(".total")?.dataset.asOf;
  if (!listedAsOf) return [];
  const [now, then] = await Promise.all([null, listedAsOf].map((as_of) => get("search", { query, ...window, as_of, limit: 1 })));
  return now.total > then.total && h("p", link(`Show ${counted(now.total - then.total, "post")} that came since`, changed({ as_of: now.as_of })));
}

async function results(asked, query, window) {
  const { sort, praising, blaming, as_of } = asked;
  const offset = offsetOf(asked);
  const found = await get("search", { query, ...window, sort, praising, blaming, as_of, limit: PAGE + 1, offset });
  // A later page keeps the range and the store as they were, so that it follows on from this one.
  const turn = (text, by) => link(text, changed({ offset: offset + by, ...pinned(window, found) }));
  const opinion = praising || blaming;
  return [
    h(".row",
      h("h2.total", { "data-as-of": found.as_of }, counted(found.total, "post"), opinion && ` ${praising ? "praising" : "blaming"} ${opinion}`),
      found.total > 0 && csv("export", { query, ...window, praising, blaming, as_of: found.as_of }, "Download all as CSV")),
    found.posts.some((post) => post.copies > 1) && note("Each text is shown once."),
    found.total ? postList(found.posts.slice(0, PAGE)) : note("Try fewer words or a longer range."),
    h(".row", h("span", offset > 0 && turn("Previous", -PAGE)), found.posts.length > PAGE && turn("Next", PAGE)),
  ];
}

// From the rollups, which is far quicker than a comparison.
async function byLabel(query, window) {
  const months = await get("mood", { query, ...window, by: "month" });
  const row = (name) => ({ name, query: both(query, `label:${name}`), as_of: months[0]?.as_of, posts: months.reduce((sum, month) => sum + month[name], 0) });
  return LABELS.map(row).filter(({ posts }) => posts);
}

async function breakdown(field, query, window) {
  const rows = await (field === "label" ? byLabel(query, window) : get("compare", { field, query, ...window, limit: 12, words: false }));
  const most = Math.max(...rows.map(({ posts }) => posts));
  const line = (row) => [row.name, link(count(row.posts), changed({ query: row.query, label: null, ...pinned(window, row) })), h(".gauge", meter(row.posts / most)), row.mean != null && score(row.mean)];
  return rows.length ? table(["Value", "Posts", "", field === "label" ? "" : "Mood"], rows.map(line)) : note("None of these posts has it.");
}

export async function postsPage(asked, status) {
  const [span, fields] = [spanOf(asked, status), (await get("fields")).map(({ name }) => name)];
  const query = both(asked.query, asked.label && `label:${asked.label}`);
  const [field, isOpinion] = [asked.field || "label", Boolean(asked.praising || asked.blaming)];
  const byField = Object.fromEntries(fields.slice(0, 200).map((name) => [name.replace(/^fields\./, ""), `by ${name}, descending`]));
  const chooser = choice("Field", "field", field, Object.fromEntries(["label", "lang", "source", ...fields].map((name) => [name, name])), { onchange: ({ target }) => go(changed({ field: target.value })) });
  return [
    heading("Posts", asked, span),
    filters("Search", queryField({ query }), h("input", { type: "hidden", name: "label" }), !isOpinion && choice("Order", "sort", asked.sort || "newest", { ...ORDERS, ...byField })),
    h(".columns.main-first",
      h("section.card", !isOpinion && later(() => newer(query, span.window), { live: true }), later(() => results(asked, query, span.window))),
      !isOpinion && card("Narrow it down", h("form.inline", chooser), later(() => breakdown(field, query, span.window)))),
  ];
}
