// Alerts and incidents in words, and their acknowledgement.
import { send } from "../api.js";
import { h, note } from "../dom.js";
import { count, counted, signed, when } from "../format.js";
import { carried } from "../view.js";
import { acting, action, badge, between, field, link } from "./widgets.js";

export const level = (alert, value) => (alert.measure === "mood" ? signed(value) : `${count(value)} an hour`);
export const arrow = (alert) => h(`span.${alert.direction}`, { "aria-hidden": "true" }, alert.direction === "up" ? "▲ " : "▼ ");
export const alertAddress = (alert) => carried(`/alerts/${alert.id}`, { zoom: null });
const change = (alert) => `${level(alert, alert.before)} to ${level(alert, alert.after)}`;

export function title(alert) {
  const what = { mood: alert.direction === "up" ? "Mood rose" : "Mood fell", volume: "Posts surged" }[alert.measure] ?? "Posts stopped";
  return `${what} ${alert.subject ? `for ${alert.subject}` : alert.watch === "all" ? "across the feed" : `in ${alert.watch}`}`;
}

export function badges(incident) {
  return h("span.badges",
    badge(incident.severity, incident.severity === "low" ? "soft" : "down"),
    badge(incident.state, incident.state === "open" ? "down" : "soft"),
    incident.acknowledged_at && badge("acknowledged", "up"));
}

const shortened = (text) => (text.length > 100 ? `${text.slice(0, 100)}…` : text);
const heading = (alert) => h("a", { href: alertAddress(alert) }, arrow(alert), h("b", title(alert)));

export function incidentLine(incident) {
  const [lead] = incident.alerts;
  const words = between([`since ${when(lead.started_at)}`, change(lead), incident.note && `“${shortened(incident.note)}”`]);
  return h("li.row", { "data-key": incident.id }, h("span", heading(lead), " ", h("span.soft", words)), badges(incident));
}

export function incidentItem(incident) {
  const [lead, ...others] = incident.alerts;
  return h("li", { "data-key": incident.id },
    h(".row", heading(lead), badges(incident)),
    note(between([when(lead.started_at), change(lead), others.length > 0 && `and ${counted(others.length, "more alert")}`])),
    note(lead.terms.slice(0, 6).join(", ")),
    incident.note && note(`Note: “${incident.note}”`));
}

export const alertLink = (alert) => h("li.row", link(title(alert), alertAddress(alert)), note(between([when(alert.detected_at), change(alert), alert.state])));

export function acknowledgement(incident, alert) {
  const address = `alerts/${alert.id}/acknowledge`;
  if (incident.acknowledged_at) {
    return h(".row", h("p", `Acknowledged ${when(incident.acknowledged_at)}`, incident.note && `: “${incident.note}”`), action("Undo", () => send(address, undefined, "DELETE")));
  }
  const onsubmit = acting(({ target }) => send(address, { note: target.elements.note.value }));
  return h("form", { onsubmit }, field("Note for your colleagues", "note", "", { wide: true, maxlength: 2000 }), h("button.primary", "Acknowledge"));
}
