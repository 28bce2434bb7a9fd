// Every incident, and the targets that hear of them.
import { get } from "../api.js";
import { h, note } from "../dom.js";
import { filters, heading } from "../parts/controls.js";
import { incidentItem } from "../parts/incidents.js";
import { targetsTable } from "../parts/targets.js";
import { card, choice, csv, link } from "../parts/widgets.js";
import { changed, offsetOf, spanOf } from "../view.js";

const PAGE = 30;
const any = (...values) => ({ "": "any", ...Object.fromEntries(values.map((value) => [value, value])) });

export async function alertsPage(asked, status) {
  const [span, offset] = [spanOf(asked, status, "all"), offsetOf(asked)];
  const { state, acknowledged, watch, kind, severity } = asked;
  const wanted = { ...span.window, state, acknowledged, watch, kind, severity };
  const [incidents, watches] = await Promise.all([get("incidents", { ...wanted, limit: PAGE + 1, offset }), get("watches")]);
  return [
    heading("Alerts", asked, span),
    filters(null,
      choice("State", "state", state, any("open", "ended")),
      choice("Acknowledged", "acknowledged", acknowledged, { "": "either", true: "yes", false: "no" }),
      choice("Watch", "watch", watch, any(...watches.map(({ name }) => name))),
      choice("Kind", "kind", kind, any("mood", "volume", "silence", "author")),
      choice("Least severity", "severity", severity, any("medium", "high"))),
    card("Incidents", csv("incidents", wanted),
      incidents.length ? h("ul.list", incidents.slice(0, PAGE).map(incidentItem)) : note("No incident matches."),
      h(".row", h("span", offset > 0 && link("Newer", changed({ offset: offset - PAGE }))), incidents.length > PAGE && link("Older", changed({ offset: offset + PAGE })))),
    card("Where alerts go", null, targetsTable(status)),
  ];
}
