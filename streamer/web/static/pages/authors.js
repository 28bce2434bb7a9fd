// Who says so: the most active authors, and one author.
import { get } from "../api.js";
import { h, later, note } from "../dom.js";
import { count, percent, score, when } from "../format.js";
import { moodChart } from "../parts/charts.js";
import { filters, heading, queryField, stepNote } from "../parts/controls.js";
import { authorLink, postList } from "../parts/posts.js";
import { between, card, csv, link, table, tile } from "../parts/widgets.js";
import { both, byAuthor } from "../query.js";
import { postsOf, spanOf, stepOf } from "../view.js";

async function ranking(asked) {
  const rows = await get("authors", { ...asked, limit: 30 });
  const columns = {
    Author: (row) => authorLink(row.author),
    Posts: (row) => link(count(row.posts), postsOf(both(asked.query, byAuthor(row.author)), asked, row)),
    Share: (row) => percent(row.share),
    Mood: (row) => score(row.mean),
    Followers: (row) => row.followers != null && count(row.followers),
    Reposted: (row) => row.reposted > 0 && count(row.reposted),
    "Moves with": (row) => row.together.length > 0 && between(row.together.map(authorLink), ", "),
  };
  const filled = Object.entries(columns).filter(([, cell]) => rows.some(cell));
  return rows.length ? table(filled.map(([name]) => name), rows.map((row) => filled.map(([, cell]) => cell(row)))) : note("No matching post in this range has an author.");
}

export async function authorsPage(asked, status) {
  const span = spanOf(asked, status);
  const wanted = { query: asked.query, ...span.window };
  return [heading("Authors", asked, span), filters("Rank", queryField(asked, "Among the posts that match")), card("Who posts most", csv("authors", wanted), later(() => ranking(wanted)))];
}

async function profile(name) {
  const author = await get("author", { name });
  const changes = author.changes.map((one) => [when(one.started_at), `${one.measure} ${one.direction}`, one.before.toFixed(2), one.after.toFixed(2)]);
  return [
    h(".tiles", tile("Usual mood", score(author.mean)), tile("Posts a day", count(author.posts_a_day))),
    card("Changes", null, changes.length ? table(["Began", "Change", "Before", "After"], changes) : note("None from their usual mood or activity.")),
  ];
}

export async function authorPage(asked, status) {
  if (!asked.name) throw new Error("The address names no author.");
  const [query, span] = [byAuthor(asked.name), spanOf(asked, status, "all")];
  const { window } = span;
  const step = stepOf(window, asked.by);
  const chart = async () => moodChart({ rows: await get("mood", { query, ...window, by: step }), query, window, step });
  const latest = async () => {
    const found = await get("search", { query, ...window, limit: 8 });
    return card("Latest posts", link(`All ${count(found.total)}`, postsOf(query, window, found)), postList(found.posts));
  };
  return [
    heading(asked.name, asked, span),
    card("Mood over time", csv("mood", { query, ...window, by: asked.by || step }), later(chart, { live: true }), stepNote(asked, step)),
    h(".columns.main-first", later(latest), later(() => profile(asked.name))),
  ];
}
