import { moodChart } from "./charts.js";
import { api, both, card, choice, count, csv, field, go, h, later, leaning, link, note, phrase, postList, score, search, signed, table, tile, url, when, zone } from "./dom.js";

const PAGE = 30;
const LABELS = { "": "Any", negative: "Negative", neutral: "Neutral", positive: "Positive", unrated: "Unrated" };

async function results(asked, query) {
  const offset = Number(asked.offset ?? 0);
  const posts = await api("posts", { ...query, label: asked.label, limit: PAGE + 1, offset });
  const turn = (text, by) => link(text, "/posts", { ...asked, offset: offset + by });
  if (!posts.length) return note("No posts match. Try fewer words or a longer range.");
  return [postList(posts.slice(0, PAGE)), h(".row", h("span", offset > 0 && turn("Newer", -PAGE)), posts.length > PAGE && turn("Older", PAGE))];
}

async function targets(query) {
  const rows = await api("targets", { ...query, limit: 12 });
  const line = (row) => [link(row.term, "/posts", { ...query, tz: null, query: both(query.query, phrase(row.term)) }), h("span.up", count(row.praised)), h("span.down", count(row.blamed)), h("span.soft", row.words.slice(0, 3).join(", "))];
  if (!rows.length) return note("These posts praise and blame nothing in particular.");
  return [table(["Target", "Praised", "Blamed", "Words"], rows.map(line)), rows[0].sampled < 1 && note("Counted in a sample of the posts.")];
}

export async function postsPage(asked) {
  const query = { query: asked.query, since: asked.since, until: asked.until, tz: zone };
  const fields = [field("Query", "query", asked.query, { wide: true, placeholder: '"lost bag" OR delay*' }), field("Since", "since", asked.since, { placeholder: "7d" }), field("Until", "until", asked.until), choice("Label", "label", asked.label, LABELS)];
  return h(".stack",
    h("h1", "Posts"),
    search("/posts", "Search", fields),
    h(".columns",
      card("Newest first", csv("posts", { ...query, label: asked.label, limit: 10000 }), later(() => results(asked, query))),
      card("Praised and blamed", csv("targets", query), later(() => targets(query)))));
}

export async function postPage({ id }) {
  const post = await api("post", { id });
  const [reading] = await api("explain", {}, "POST", { texts: [post.text] });
  const token = (one) => h(`span.token.${leaning(one.weight, 0.5)}`, h("bdi", one.text), h("small", one.tag), h("small", signed(one.weight)), h("small", one.rules?.join(", ")));
  const sentence = (one) => [h(".tokens", one.tokens.map(token)), note(one.chunks.map((chunk) => `[${chunk.type} ${chunk.text}]`).join(" "))];
  const opinions = reading.targets.map((one) => [one.text, one.label, one.words.join(", ")]);
  return h(".stack",
    h("h1", "Post"),
    card(when(post.created_at), csv("post", { id }), h("p.text.figure", { dir: "auto" }, post.text), post.author && link(`More by ${post.author}`, "/author", { name: post.author })),
    h(".tiles", tile(`Stored as ${post.label}`, score(post.score)), tile("Lexicon alone", score(reading.parts.lexicon)), tile("Naive Bayes alone", score(reading.parts.nb)), tile("Language", post.language)),
    card("How it was read", null, reading.sentences.map(sentence), note("Under each token: its tag, and how far it moved the score."),
      reading.score !== post.score && note(`This server's model gives ${signed(reading.score)}. Start it with the run's --model and --lexicon to see the stored score explained.`)),
    opinions.length > 0 && card("What it is about", null, table(["Target", "Opinion", "Words"], opinions)));
}

export async function authorPage({ name }) {
  const query = `author:${phrase(name)}`;
  const author = await api("author", { name });
  const chart = async () => moodChart(await api("mood", { query, since: author.first_post, tz: zone }), [], (period) => go(url("/posts", { query, ...period })));
  const changes = author.changes.map((one) => [when(one.started_at), `${one.measure} ${one.direction}`, one.before.toFixed(2), one.after.toFixed(2)]);
  return h(".stack",
    h("h1", name),
    h(".tiles", tile("Posts", count(author.posts)), tile("Usual mood", score(author.mean)), tile("Posts a day", count(author.posts_a_day))),
    card("Mood over time", csv("mood", { query, tz: zone }), later(chart)),
    h(".columns",
      card("Latest posts", link("All of them", "/posts", { query }), later(async () => postList(await api("posts", { query, limit: 8 })))),
      card("Changes", null, changes.length ? table(["Began", "Change", "Before", "After"], changes) : note("None from their usual mood or activity."))));
}
