// Watches, queries or a field's values, side by side and over time.
import { get } from "../api.js";
import { h, later, note } from "../dom.js";
import { count, growth, percent, score, signed } from "../format.js";
import { linesChart } from "../parts/charts.js";
import { filters, heading, queryField, stepChoice, stepNote } from "../parts/controls.js";
import { card, choice, csv, field, link, table } from "../parts/widgets.js";
import { both } from "../query.js";
import { CROWDED_POINTS, postsOf, spanOf, stepOf } from "../view.js";

const [MOST_LINES, MOST_ROWS, MOST_IN_FILE] = [6, 20, 10000];

function sideBySide(rows, window) {
  const posts = (row, label) => link(count(label ? row[label] : row.posts), postsOf(both(row.query, label && `label:${label}`), window, row));
  const hasBefore = rows.some((row) => row.posts_change != null);
  const line = (row) => [
    h("b", row.name), posts(row), percent(row.share), [score(row.mean), row.low != null && h("span.soft", ` ±${((row.high - row.low) / 2).toFixed(2)}`)],
    posts(row, "negative"), posts(row, "neutral"), posts(row, "positive"),
    ...(hasBefore ? [`${growth(row.posts_change)} posts, ${signed(row.mean_change)} mood`] : []), h("span.soft", row.words.slice(0, 5).join(", ")),
  ];
  return table(["", "Posts", "Share", "Mood", "Negative", "Neutral", "Positive", ...(hasBefore ? ["On the period before"] : []), "Set apart by"], rows.map(line));
}

async function overTime(wanted, window, step) {
  const groups = Map.groupBy(await get("compare", { ...wanted, by: step, limit: MOST_LINES, words: false }), (row) => row.name);
  const lines = [...groups].slice(0, MOST_LINES).map(([name, rows]) => ({ name, query: rows[0].query, rows }));
  if (!lines.length) return note("There are no posts in this range.");
  const chart = (label, measure, format) => [h("h3", label), linesChart({ label, lines, measure, format, posts: "posts", window, step })];
  return [chart("Mood", "mean", signed), lines.length > 1 ? chart("Share of voice", "share", percent) : chart("Posts", "posts", count)];
}

export async function comparePage(asked, status) {
  const [span, fields] = [spanOf(asked, status), (await get("fields")).map(({ name }) => name)];
  const queries = (asked.queries ?? "").split(";").map((text) => text.trim()).filter(Boolean);
  const subject = queries.length ? { query: queries.map((one) => both(asked.query, one)) } : { query: asked.query, ...(asked.field ? { field: asked.field } : { watches: true }) };
  const [wanted, step] = [{ ...subject, ...span.window }, stepOf(span.window, asked.by, CROWDED_POINTS)];
  const totals = async () => {
    const rows = await get("compare", { ...wanted, limit: MOST_ROWS + 1 });
    if (!rows.length) return note("There is nothing to compare. Choose a field, give some queries, or add watches.");
    const isCut = wanted.field && rows.length > MOST_ROWS;
    return [
      sideBySide(isCut ? rows.slice(0, MOST_ROWS) : rows, span.window),
      isCut && note(`These are the ${MOST_ROWS} commonest values. The CSV has up to ${count(MOST_IN_FILE)}.`),
      rows.length > MOST_LINES && note(`The first ${MOST_LINES} are drawn below.`),
    ];
  };
  return [
    heading("Compare", asked, span),
    filters("Compare",
      choice("Compare", "field", asked.field, { "": "the watches", ...Object.fromEntries([...fields, "source", "lang", "label", "author"].map((name) => [name, `by ${name}`])) },
        { onchange: ({ target }) => (target.form.elements.queries.value = "") }),
      field("Or these queries, with ; between", "queries", asked.queries, { wide: true, placeholder: "@united; @jetblue" }),
      queryField(asked, "Among the posts that match"), stepChoice(asked)),
    card("Side by side", csv("compare", { ...wanted, limit: MOST_IN_FILE }), later(totals)),
    card("Over time", csv("compare", { ...wanted, by: asked.by || step }), later(() => overTime(wanted, span.window, step), { live: true }), stepNote(asked, step)),
  ];
}
