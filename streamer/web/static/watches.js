import { api, card, count, csv, failure, field, go, h, later, link, note, phrase, postList, score, table, tile, url } from "./dom.js";

async function preview(asked) {
  const found = await api("preview", { query: asked.query });
  const widen = (term) => [h("span.badge.up", link(term, "/watches", { ...asked, query: `${asked.query} OR ${phrase(term)}` })), " "];
  return [
    h(".tiles", tile("Posts a day", count(found.posts_a_day)), tile("Mood", score(found.mean)), tile("Alerts it would have raised", count(found.alerts))),
    found.unknown_fields.length > 0 && note(`No post has had the field ${found.unknown_fields.join(", ")} yet.`),
    found.related.length > 0 && note("Widen it with: ", found.related.map(widen)),
    found.examples.length ? postList(found.examples) : note("No stored post matches. It can still be watched."),
  ];
}

export async function watchesPage(asked) {
  const problem = h("", { "aria-live": "polite" });
  const attempt = (request) => request.then(() => go("/watches"), (error) => problem.replaceChildren(failure(error)));
  const onsubmit = (event) => {
    event.preventDefault();
    const watch = Object.fromEntries(new FormData(event.target));
    if (event.submitter.value === "add") attempt(api("watches", {}, "POST", watch));
    else go(url("/watches", watch));
  };
  const remove = (name) => confirm(`Remove the watch ${name} and its alerts?`) && attempt(api(`watches/${encodeURIComponent(name)}`, {}, "DELETE"));
  const line = (watch) => [
    link(watch.name, "/", { watch: watch.name }),
    watch.query || "Every post",
    watch.query && h("button", { onclick: () => remove(watch.name), "aria-label": `Remove ${watch.name}` }, "Remove"),
  ];
  const form = h("form", { onsubmit },
    field("Name", "name", asked.name), field("Query", "query", asked.query, { wide: true, required: true, placeholder: "bag OR luggage" }),
    h("button", { value: "preview" }, "Preview"), h("button.primary", { value: "add" }, "Add"));
  return h(".stack",
    h("h1", "Watches"),
    card("New watch", null, form, problem, note('Words, "phrases", #tags, @mentions, prefix*, author:NAME, lang:CODE, label:negative, source:NAME, is:repost, FIELD:VALUE, FIELD:>NUMBER, AND, OR, NOT and brackets.')),
    asked.query && card("In the last twelve weeks", null, later(() => preview(asked))),
    card("Watching", csv("watches"), table(["Name", "Query", ""], (await api("watches")).map(line))));
}
