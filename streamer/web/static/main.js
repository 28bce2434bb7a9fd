// Shows the page that the URL names, and keeps it up to date.
import { get, go, url } from "./api.js";
import { failure, h, patch, startParts } from "./dom.js";
import { alertPage } from "./pages/alert.js";
import { alertsPage } from "./pages/alerts.js";
import { authorPage, authorsPage } from "./pages/authors.js";
import { comparePage } from "./pages/compare.js";
import { overviewPage } from "./pages/overview.js";
import { postPage } from "./pages/post.js";
import { postsPage } from "./pages/posts.js";
import { reportPage } from "./pages/report.js";
import { emptyPage, problemPage } from "./pages/start.js";
import { themesPage } from "./pages/themes.js";
import { trendsPage } from "./pages/trends.js";
import { watchesPage } from "./pages/watches.js";
import { hints } from "./parts/controls.js";
import { attention, masthead } from "./parts/frame.js";
import { ownZone, parameters } from "./view.js";

// Each takes the URL's parameters and the store's status, and returns its elements. It is called again to renew them.
const PAGES = {
  "/": overviewPage,
  "/alerts": alertsPage,
  "/posts": postsPage,
  "/post": postPage,
  "/themes": themesPage,
  "/compare": comparePage,
  "/authors": authorsPage,
  "/author": authorPage,
  "/trends": trendsPage,
  "/report": reportPage,
  "/watches": watchesPage,
};
const REFRESH_MS = 3000;
const [header, aside, main] = ["header", "aside", "main"].map((name) => document.querySelector(name));
let renders = 0;
let shown = null; // the address that the page was built for, and the store's state at the time

function pageFor(status) {
  const id = location.pathname.match(/^\/alerts\/([^/]+)$/)?.[1];
  const page = id ? alertPage : PAGES[location.pathname];
  if (!page) return problemPage("There is no such page", "Check the address.");
  if (!status.last_post && page !== watchesPage) return emptyPage(status);
  return page({ ...parameters(), ...(id && { id }) }, status).catch((error) => problemPage("This cannot be shown", error.message));
}

async function render() {
  const [turn, address] = [++renders, location.href];
  const [status, open] = await Promise.all([get("status"), get("incidents", { state: "open" })]);
  if (turn !== renders) return;
  const state = JSON.stringify([status, open]);
  patch(header, masthead(status));
  patch(aside, attention(status, open));
  if (shown?.address === address && shown.state === state) return;
  const [[title, ...parts], advice] = await Promise.all([pageFor(status), hints(parameters())]);
  if (turn !== renders) return;
  const [page, isNew] = [h(".stack", title, advice, parts), shown?.address !== address];
  if (isNew) arrive(page);
  else renew(page);
  shown = { address, state, path: location.pathname };
  document.title = `${open.length ? `(${open.length}) ` : ""}${main.querySelector("h1").textContent} · moodwatch`;
  // Going back returns to the place that was left, once the page is as long again.
  startParts(main).then(() => isNew && location.href === address && history.state && scrollTo(0, history.state.scrollY));
}

// If the control that had the keyboard goes, the one that takes its place has it.
function renew(page) {
  const around = main.contains(document.activeElement) && document.activeElement.closest("[data-key]");
  patch(main, page);
  if (around && document.activeElement === document.body) around.querySelector("input, button, a")?.focus({ preventScroll: true });
}

// After a change of view the keyboard stays on its control, and on a new page it starts from the top.
function arrive(page) {
  const nameOf = (control) => control.name || (control.matches("nav a, summary") && control.tagName + control.text);
  const name = shown?.path === location.pathname && nameOf(document.activeElement);
  main.replaceChildren(page);
  const control = name && [...main.querySelectorAll("[name], nav a, summary")].find((one) => nameOf(one) === name);
  if (shown) (control || main).focus({ preventScroll: true });
  if (shown?.path !== location.pathname) scrollTo(0, 0);
}

function showOutage(error) {
  if (shown) shown.state = null;
  patch(header, masthead(null));
  patch(aside, h(".notice", failure(error)));
}

// A view always names its zone, so that a colleague elsewhere sees the same days.
function nameZone() {
  const asked = parameters();
  const isZone = (name) => {
    try {
      return Boolean(name && new Intl.DateTimeFormat("en", { timeZone: name }));
    } catch {
      return false;
    }
  };
  if (!isZone(asked.tz)) history.replaceState(null, "", url(location.pathname, { ...asked, tz: ownZone }));
}

// The page stays out of date until it has been built, since a live update may overtake this one.
function show() {
  if (shown) shown.state = null;
  nameZone();
  return render().catch(showOutage);
}

async function keepLive() {
  if (!document.hidden) await render().catch(showOutage);
  setTimeout(keepLive, REFRESH_MS);
}

addEventListener("popstate", show);
addEventListener("refresh", show);
addEventListener("click", (event) => {
  const anchor = event.target.closest?.("a[href^='/']:not([download])");
  if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(anchor.getAttribute("href"));
});

// Browsers refuse requests from a page whose address holds the token. They have it by now, so it can go, and is then not shared.
if (new URL(document.URL).username || new URL(document.URL).password) location.replace(location.origin + location.pathname + location.search);
else show().then(() => setTimeout(keepLive, REFRESH_MS));
