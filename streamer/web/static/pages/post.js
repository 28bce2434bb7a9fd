// One post, and how it was read.
import { get, send } from "../api.js";
import { h, later, note } from "../dom.js";
import { leaning, score, signed } from "../format.js";
import { postFacts } from "../parts/posts.js";
import { card, csv, link, table, tile } from "../parts/widgets.js";
import { phrase } from "../query.js";
import { postsOf } from "../view.js";

async function reading(post) {
  const [read] = await send("explain", { texts: [post.text] });
  const token = (one) => h(`span.token.${leaning(one.weight, 0.5)}`, h("bdi", one.text), h("small", one.tag), h("small", signed(one.weight)), h("small", one.rules?.join(", ")));
  const sentence = (one) => [h(".tokens", one.tokens.map(token)), note(one.chunks.map((chunk) => `[${chunk.type} ${chunk.text}]`).join(" "))];
  const opinions = read.targets.map((one) => [one.text, one.label, one.words.join(", ")]);
  return [
    h(".tiles", tile("The model", score(read.score)), tile("Lexicon alone", score(read.parts.lexicon)), tile("Naive Bayes alone", score(read.parts.nb)), tile("Language", read.language)),
    card("How it was read", null, read.sentences.map(sentence), note("Under each token: its tag, and how far it moved the score."),
      read.score !== post.score && post.scored_by !== "correction" && note(`Its stored score is from another model or language: ${post.scored_by ?? post.language}.`)),
    opinions.length > 0 && card("What it is about", null, table(["Target", "Opinion", "Words"], opinions)),
  ];
}

export async function postPage({ id }) {
  if (!id) throw new Error("The address names no post.");
  const [post, known] = await Promise.all([get("post", { id }), get("fields")]);
  const spelled = (name) => known.find((field) => field.name.replace(/^fields\./, "") === name.toLowerCase())?.name;
  const line = ([name, value]) => [name, spelled(name) && String(value).trim() && !/["“”]/.test(value) ? link(String(value), postsOf(`${spelled(name)}:${phrase(String(value))}`)) : String(value)];
  const fields = Object.entries(post.fields);
  return [
    h(".row", h("h1", "Post"), csv("post", { id })),
    h("section.card", h("p.text.quoted", { dir: "auto" }, post.text), postFacts(post)),
    later(() => reading(post)),
    fields.length > 0 && card("Its fields", null, table(["Field", "Value"], fields.map(line))),
  ];
}
