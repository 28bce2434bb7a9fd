// The controls of the view. Each only changes the URL.
import { get, go } from "../api.js";
import { h, note } from "../dom.js";
import { when } from "../format.js";
import { RANGES, STEPS, changed, fromWallTime, iso, wallTime, zone } from "../view.js";
import { choice, field, link } from "./widgets.js";

const NO_RANGE = { range: null, since: null, until: null, zoom: null };
const named = (names) => Object.fromEntries(names.map((name) => [name, name]));

function refuse(input, message) {
  input.setCustomValidity(message);
  input.reportValidity();
  input.form.addEventListener("input", () => input.setCustomValidity(""), { once: true });
}

function picker({ window }) {
  const onsubmit = (event) => {
    event.preventDefault();
    const { since, until, tz } = Object.fromEntries(new FormData(event.target));
    if (until <= since) return refuse(event.target.elements.until, "Choose a time after the one in From.");
    const isMoved = since !== wallTime(window.since) || until !== wallTime(window.until);
    history.pushState(null, "", changed({ tz })); // the dates are those of the zone that is chosen with them
    history.replaceState(null, "", changed(isMoved ? { ...NO_RANGE, since: iso(fromWallTime(since)), until: iso(fromWallTime(until)) } : {}));
    dispatchEvent(new PopStateEvent("popstate"));
  };
  const date = (label, name) => field(label, name, wallTime(window[name]), { type: "datetime-local", required: true });
  return h("details.picker",
    h("summary", `${when(window.since)} to ${when(window.until)} · ${zone()}`),
    h("form.card", { onsubmit }, date("From", "since"), date("To", "until"),
      choice("Zone", "tz", zone(), named([zone(), "UTC", ...Intl.supportedValuesOf("timeZone")])), h("button.primary", "Apply")));
}

// A page's title, with its range and zone.
export function heading(title, asked, span) {
  const range = (name) => link(name, changed({ ...NO_RANGE, range: name }), { "aria-current": name === span.range && "true" });
  return h(".heading", { "data-key": "heading" },
    h(".row", h("h1", title), h("nav.ranges", { "aria-label": "Range" }, asked.zoom && link("Zoom out", changed({ zoom: null })), Object.keys(RANGES).map(range))),
    picker(span));
}

// A form whose fields are parameters of the URL. A choice in it applies at once.
export function filters(button, ...fields) {
  const apply = (form) => go(changed({ praising: null, blaming: null, ...Object.fromEntries(new FormData(form)) }));
  const onsubmit = (event) => {
    event.preventDefault();
    apply(event.target);
  };
  const onchange = ({ target }) => target.matches("select") && apply(target.form);
  return h("form.card", { onsubmit, onchange, role: "search", "data-key": "filters" }, fields, button && h("button.primary", button));
}

export const queryField = (asked, label = "Query") => field(label, "query", asked.query, { wide: true, placeholder: '"lost bag" OR delay*', autocapitalize: "off" });
export const stepChoice = (asked, attributes) => choice("Step", "by", asked.by, { "": "automatic", ...named(Object.keys(STEPS)) }, attributes);
export const stepNote = (asked, step) => asked.by && asked.by !== step && note(`Shown by ${step}, since this range has too many ${asked.by}s to draw. Zoom in to see them.`);

// What may not have been meant, in the view's queries.
export async function hints({ query, queries }) {
  const found = query || queries ? await get("hints", { query: [query, ...(queries?.split(";") ?? [])] }) : [];
  return found.map(({ hint }) => h("p.down", { role: "note" }, `${hint[0].toUpperCase()}${hint.slice(1)}.`));
}
