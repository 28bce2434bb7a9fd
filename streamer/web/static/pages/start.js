// What is shown when there is nothing to show.
import { get } from "../api.js";
import { failure, h, note } from "../dom.js";
import { counted } from "../format.js";
import { card, link, table } from "../parts/widgets.js";
import { carried } from "../view.js";

export function problemPage(title, message) {
  return [h("h1", title), h("section.card", failure({ message }), link("Go to the overview", carried("/", { query: null, since: null, until: null, zoom: null })))];
}

export async function rejectsCard(status) {
  const rows = (await get("rejects", { limit: 10 })).map((one) => [`${one.source} ${one.partition}`, one.position, one.reason, h("code.record", one.record.slice(0, 200))]);
  return card(`${counted(status.rejected, "record")} could not be read`, null, table(["Source", "Place", "Why", "Record"], rows));
}

export async function emptyPage(status) {
  if (status.rejected) {
    return [
      h("h1", "Every record was rejected"),
      await rejectsCard(status),
      card("What to do", null, h("p", "See how the source is read, then run it again. Nothing is lost."), h("pre", "moodwatch inspect SOURCE")),
    ];
  }
  if (["live", "behind"].includes(status.feed.state)) return [h("h1", "Waiting for the first post"), note("A run is reading. This page fills in by itself.")];
  return [
    h("h1", "No posts yet"),
    card("Give it some posts", null,
      h("p", "Run one of these in a terminal, on the same store. This page fills in by itself."),
      h("pre", "moodwatch run posts.csv\nmoodwatch run kafka://localhost:9092/posts"),
      h("p", "Meanwhile you can ", link("add a watch", carried("/watches")), ".")),
  ];
}
