// What the posts are about, and what they praise and blame.
import { get, url } from "../api.js";
import { h, later, note } from "../dom.js";
import { count, counted, growth, percent, score, signed } from "../format.js";
import { filters, heading, queryField } from "../parts/controls.js";
import { between, card, csv, link, meter, table } from "../parts/widgets.js";
import { carried, postsOf, spanOf, zone } from "../view.js";

async function themes(asked) {
  const rows = await get("themes", asked);
  const item = (row) => h("li",
    h(".row", h("b", row.theme), h("span.soft", between([link("Chart", carried("/compare", { query: null, queries: row.query })), link("Watch", url("/watches", { query: row.query, tz: zone() }))]))),
    h(".gauge.long", meter(row.share / rows[0].share, row.mean < 0 ? "down" : "up")),
    note(between([link(counted(row.posts, "post"), postsOf(row.query, asked, row)), percent(row.share), ["mood ", score(row.mean)],
      row.posts_change != null && `${growth(row.posts_change)} posts and ${signed(row.mean_change)} mood on the period before`])),
    row.examples.length > 0 && h("p.text.example", { dir: "auto" }, row.examples[0].text));
  return rows.length ? h("ul.list", rows.map(item)) : note("These posts are too few, or too varied, to have themes.");
}

async function targets(asked) {
  const rows = await get("targets", { ...asked, limit: 15 });
  const side = (row, posts, name, tone) => (posts ? h(`a.${tone}`, { href: postsOf(asked.query, asked, row, { [name]: row.term }) }, count(posts)) : "0");
  const line = (row) => [row.term, side(row, row.praised, "praising", "up"), side(row, row.blamed, "blaming", "down"), h("span.soft", row.words.slice(0, 3).join(", "))];
  if (!rows.length) return note("These posts praise and blame nothing in particular.");
  return [table(["Target", "Praised", "Blamed", "Words"], rows.map(line)), rows[0].sampled < 1 && note(`Counted in a sample of ${percent(rows[0].sampled)} of the posts.`)];
}

export async function themesPage(asked, status) {
  const span = spanOf(asked, status);
  const wanted = { query: asked.query, ...span.window };
  return [
    heading("Themes", asked, span),
    filters("Find themes", queryField(asked, "Among the posts that match")),
    h(".columns.main-first", card("What they are about", csv("themes", wanted), later(() => themes(wanted))), card("Praised and blamed", csv("targets", wanted), later(() => targets(wanted)))),
  ];
}
