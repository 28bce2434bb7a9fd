// Search, with the total, a breakdown by label or field, and the whole result as a file.
import { get, go } from "../api.js";
import { h, later, note } from "../dom.js";
import { count, counted, score } from "../format.js";
import { filters, heading, hint, queryField } from "../parts/controls.js";
import { postList } from "../parts/posts.js";
import { card, choice, csv, link, meter, table } from "../parts/widgets.js";
import { both } from "../query.js";
import { changed, spanOf } from "../view.js";

const PAGE = 30;
const LABELS = ["negative", "neutral", "positive", "unrated"];
const ORDERS = { newest: "newest", oldest: "oldest", negative: "most negative", positive: "most positive", reposted: "most reposted", unsure: "least sure" };

async function results(asked, query, window) {
  const { sort, praising, blaming, as_of } = asked;
  const offset = Number(asked.offset ?? 0);
  const found = await get("search", { query, ...window, sort, praising, blaming, as_of, limit: PAGE + 1, offset });
  // A later page keeps the range and the store as they were, so that it follows on from this one.
  const turn = (text, by) => link(text, changed({ offset: offset + by, as_of: found.as_of, since: window.since, until: window.until, range: null, zoom: null }));
  const opinion = praising || blaming;
  return [
    hint(found.hint),
    h(".row",
      h("h2.total", counted(found.total, "post"), opinion && ` ${praising ? "praising" : "blaming"} ${opinion}`),
      !opinion && found.total > 0 && csv("export", { query, ...window }, "Download all as CSV")),
    found.posts.some((post) => post.copies > 1) && note("Each text is shown once."),
    found.total ? postList(found.posts.slice(0, PAGE)) : note("Try fewer words or a longer range."),
    h(".row", h("span", offset > 0 && turn("Previous", -PAGE)), found.posts.length > PAGE && turn("Next", PAGE)),
  ];
}

// From the rollups, which is far quicker than a comparison.
async function byLabel(query, window) {
  const months = await get("mood", { query, ...window, by: "month" });
  const row = (name) => ({ name, query: both(query, `label:${name}`), posts: months.reduce((sum, month) => sum + month[name], 0) });
  return LABELS.map(row).filter(({ posts }) => posts);
}

async function breakdown(field, query, window) {
  const rows = await (field === "label" ? byLabel(query, window) : get("compare", { field, query, ...window, limit: 12 }));
  const most = Math.max(...rows.map(({ posts }) => posts));
  const line = (row) => [row.name, link(count(row.posts), changed({ query: row.query, label: null })), h(".gauge", meter(row.posts / most)), row.mean != null && score(row.mean)];
  return rows.length ? table(["Value", "Posts", "", field === "label" ? "" : "Mood"], rows.map(line)) : note("None of these posts has it.");
}

export async function postsPage(asked, status) {
  const [span, fields] = [spanOf(asked, status), (await get("fields")).map(({ name }) => name)];
  const query = both(asked.query, asked.label && `label:${asked.label}`);
  const field = asked.field || "label";
  const byField = Object.fromEntries(fields.slice(0, 200).map((name) => [name.replace(/^fields\./, ""), `highest ${name}`]));
  const chooser = choice("Field", "field", field, Object.fromEntries(["label", "lang", "source", ...fields].map((name) => [name, name])), { onchange: ({ target }) => go(changed({ field: target.value })) });
  return [
    heading("Posts", asked, span),
    filters("Search", queryField({ query }), h("input", { type: "hidden", name: "label" }), choice("Order", "sort", asked.sort || "newest", { ...ORDERS, ...byField })),
    h(".columns.main-first",
      h("section.card", later(() => results(asked, query, span.window))),
      !(asked.praising || asked.blaming) && card("Narrow it down", h("form.inline", chooser), later(() => breakdown(field, query, span.window)))),
  ];
}
