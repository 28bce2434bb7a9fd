// Shows the page that the URL names.
import { alertPage } from "./alert.js";
import { card, failure, go, h, link, note } from "./dom.js";
import { overviewPage } from "./overview.js";
import { authorPage, postPage, postsPage } from "./posts.js";
import { trendsPage } from "./trends.js";
import { watchesPage } from "./watches.js";

const PAGES = { "": overviewPage, alerts: alertPage, trends: trendsPage, posts: postsPage, post: postPage, author: authorPage, watches: watchesPage };
const REFRESH_MS = 5000;
const main = document.querySelector("main");
let visits = 0;
let refresh = null; // a live page's way to bring itself up to date

async function show() {
  const visit = ++visits;
  const [, name, id] = location.pathname.split("/");
  for (const tab of document.querySelectorAll("header nav a")) tab.ariaCurrent = tab.pathname === location.pathname ? "page" : null;
  main.replaceChildren(note("Loading…"));
  const page = await PAGES[name](Object.fromEntries(new URLSearchParams(location.search)), id).catch((error) =>
    h(".stack", h("h1", "That did not work"), card("What happened", null, failure(error), link("Back to the overview", "/"))),
  );
  if (visit !== visits) return;
  refresh = page.refresh;
  main.replaceChildren(page);
  document.title = `${main.querySelector("h1").textContent} · moodwatch`;
  if (visit > 1) main.focus({ preventScroll: true });
}

async function keepLive() {
  if (!document.hidden) await refresh?.();
  setTimeout(keepLive, REFRESH_MS);
}

addEventListener("popstate", show);
addEventListener("click", (event) => {
  const anchor = event.target.closest?.("a[href]:not([download])");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(anchor.href);
  scrollTo(0, 0);
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", show);
show();
setTimeout(keepLive, REFRESH_MS);
