// The report, as its reader will see it, and as a file to send.
import { get } from "../api.js";
import { h, later } from "../dom.js";
import { filters, heading, queryField } from "../parts/controls.js";
import { action } from "../parts/widgets.js";
import { spanOf } from "../view.js";

function save({ name, content }) {
  const href = URL.createObjectURL(new Blob([content]));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

async function report(wanted) {
  const page = await get("report/page", wanted);
  const fit = ({ target }) => new ResizeObserver(() => (target.style.height = `${target.contentDocument.documentElement.scrollHeight + 2}px`)).observe(target.contentDocument.body);
  return [
    h(".buttons", action("Download the page", () => save(page)), action("Download as Markdown", async () => save(await get("report/page", { ...wanted, kind: "md" })))),
    h("iframe", { title: "The report", sandbox: "allow-same-origin", srcdoc: page.content, onload: fit }), // no script can run in it
  ];
}

export async function reportPage(asked, status) {
  const span = spanOf(asked, status);
  return [heading("Report", asked, span), filters("Write it", queryField(asked, "About the posts that match")), later(() => report({ query: asked.query, ...span.window }))];
}
