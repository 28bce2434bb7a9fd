// What every page shows: the tabs, the feed's state and the open incidents.
import { failure, h } from "../dom.js";
import { count, counted, when } from "../format.js";
import { carried } from "../view.js";
import { incidentLine } from "./incidents.js";
import { link } from "./widgets.js";

const TABS = { "/": "Overview", "/alerts": "Alerts", "/posts": "Posts", "/themes": "Themes", "/compare": "Compare", "/authors": "Authors", "/trends": "Trends", "/report": "Report", "/watches": "Watches" };
const MOST_INCIDENTS = 3;

function feedState(status) {
  if (!status) return ["down", "No connection"];
  const { state, since } = status.feed;
  const waiting = status.partitions.reduce((sum, part) => sum + (part.state !== "stopped" && part.partition ? part.lag ?? 0 : 0), 0);
  return {
    live: ["up", "Live"],
    behind: ["down", waiting ? `Behind by ${count(waiting)}` : "Behind"],
    finished: ["soft", since ? `Finished ${when(since)}` : "Finished"],
    dead: ["down", `Dead since ${when(since)}`],
    unread: ["soft", "No run yet"],
  }[state];
}

export function masthead(status) {
  const [tone, text] = feedState(status);
  const tab = ([path, name]) => link(name, carried(path), { "aria-current": path === location.pathname && "page" });
  return [
    h("a.brand", { href: carried("/") }, "moodwatch"),
    h("nav", { "aria-label": "Pages" }, Object.entries(TABS).map(tab)),
    h(`span.badge.feed.${tone}`, { role: "status" }, text),
  ];
}

export function attention(status, open) {
  const problems = [...status.problems];
  if (status.feed.state === "dead") problems.unshift(`No posts have been read, and no alerts sent, since ${when(status.feed.since)}. Start the run again, and it goes on from there.`);
  const more = open.length - MOST_INCIDENTS;
  return [
    problems.map((message) => h(".notice", failure({ message }))),
    open.length > 0 && h("ul.notice.list", { "data-key": "open" },
      open.slice(0, MOST_INCIDENTS).map(incidentLine),
      more > 0 && h("li", link(`and ${counted(more, "more open incident")}`, carried("/alerts", { state: "open" })))),
  ];
}
