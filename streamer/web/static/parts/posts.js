// Posts in a list, each with a way to its original and to correct its label.
import { send, url } from "../api.js";
import { h, patch } from "../dom.js";
import { counted, score, when } from "../format.js";
import { zone } from "../view.js";
import { action, between, link } from "./widgets.js";

const LABELS = ["negative", "neutral", "positive"];

export const authorLink = (name) => link(name, url("/author", { name, tz: zone() }));
// The address comes from the feed, so nothing but a web address is made a link.
const original = (post) => /^https?:\/\//i.test(post.url ?? "") && link("original ↗", post.url, { target: "_blank", rel: "noopener noreferrer nofollow" });

function about(post) {
  const correct = (label) => async ({ target }) => patch(target.closest(".about"), about({ ...post, ...(await send("corrections", { id: post.id, label })) }));
  const button = (label) => action(label, correct(label), { "aria-pressed": String(label === post.label), "data-label": label, title: `Label it ${label}` });
  const facts = [
    score(post.score), when(post.created_at), post.author && authorLink(post.author), post.repost_of && "repost",
    post.copies > 1 && `posted ${counted(post.copies, "time")}`, post.scored_by === "correction" && "corrected", post.label === "unrated" && "unrated", original(post),
  ];
  return [h("span.soft", between(facts)), h("span.labels", { role: "group", "aria-label": "Label" }, LABELS.map(button))];
}

export const postFacts = (post) => h(".row.about", about(post));

export function postList(posts) {
  const item = (post) => h("li", { "data-key": post.id }, h("a.text", { href: url("/post", { id: post.id, tz: zone() }), dir: "auto" }, post.text), postFacts(post));
  return h("ul.list.posts", posts.map(item));
}
