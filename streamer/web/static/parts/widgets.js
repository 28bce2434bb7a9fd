// Small pieces that every page uses.
import { refresh, url } from "../api.js";
import { failure, h, note } from "../dom.js";

export const link = (text, href, attributes = {}) => h("a", { href, ...attributes }, text);
export const csv = (name, parameters, text = "Download CSV") => h("a.soft", { href: url(`/api/${name}`, { ...parameters, format: "csv" }), download: "" }, text);
export const card = (title, extra, ...content) => h("section.card", { "data-key": typeof title === "string" && title }, h(".row", h("h2", title), extra), content);
export const tile = (label, value) => h(".card", h("", note(label), h(".figure", value)));
export const badge = (text, tone = "soft") => h(`span.badge.${tone}`, text);
export const between = (items, separator = " · ") => items.filter(Boolean).flatMap((item, place) => (place ? [separator, item] : [item]));
export const meter = (share, tone = "up") => h(`span.meter.${tone}`, { style: `width: ${Math.max(100 * share, 1)}%` });

export function table(heads, rows) {
  const head = h("thead", h("tr", heads.map((text) => h("th", { scope: "col" }, text))));
  return h(".scroll", { tabindex: 0 }, h("table", head, h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell)))))));
}

export function field(label, name, value, { wide, ...attributes } = {}) {
  return h(`label.${wide ? "wide" : ""}`, label, h("input", { name, value, ...attributes }));
}

// `options` maps each value to its text.
export function choice(label, name, value, options, attributes = {}) {
  const listed = Object.entries(options).map(([key, text]) => h("option", { value: key, selected: key === (value ?? "") }, text));
  return h("label", h("span", label), h("select", { name, "aria-label": label, ...attributes }, listed));
}

export function checks(legend, name, options, chosen) {
  const one = (option) => h("label.check", h("input", { type: "checkbox", name, value: option, checked: chosen.includes(option) }), option);
  return h("fieldset", h("legend", legend), options.map(one));
}

// A handler that changes something in the store, and then renews the page. A refusal is shown until the next click.
export const acting = (change) => async (event) => {
  event.preventDefault();
  try {
    await change(event);
    refresh();
  } catch (error) {
    const toast = document.body.appendChild(h(".toast", { popover: "auto", ontoggle: ({ newState }) => newState === "closed" && toast.remove() }, failure(error)));
    toast.showPopover();
  }
};

export const action = (text, change, attributes = {}) => h("button", { type: "button", onclick: acting(change), ...attributes }, text);
