// Builds the page. Text only ever becomes text nodes, so a post cannot become markup.

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element[name] = value;
      else if (value != null && value !== false) element.setAttribute(name, value);
    }
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export function url(path, parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return query ? `${path}?${query}` : path;
}

export async function api(name, parameters, method = "GET", body = undefined) {
  const response = await fetch(url(`/api/${name}`, parameters), { method, body: JSON.stringify(body) }).catch(() => {
    throw new Error("moodwatch is not answering. Check that `moodwatch serve` is still running.");
  });
  const answer = await response.json().catch(() => ({ error: `The server failed with status ${response.status}. See its log.` }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function go(address) {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const link = (text, path, parameters) => h("a", { href: url(path, parameters) }, text);
export const csv = (name, parameters) => h("a.soft", { href: url(`/api/${name}`, { ...parameters, format: "csv" }), download: "" }, "Download CSV");
export const note = (...text) => h("p.soft", text);
export const failure = (error) => h("p", { role: "alert" }, error.message);
export const card = (title, extra, ...content) => h("section.card", h(".row", h("h2", title), extra), content);
export const tile = (label, value) => h(".card", h("", note(label), h(".figure", value)));
export const count = (value) => value.toLocaleString(undefined, { maximumFractionDigits: value < 1 ? 2 : value < 10 ? 1 : 0 });
export const signed = (value) => (value == null ? "–" : `${value <= -0.005 ? "−" : "+"}${Math.abs(value).toFixed(2)}`);
export const leaning = (value, least = 0.05) => (value > least ? "up" : value < -least ? "down" : "");
export const score = (value) => h(`span.${leaning(value)}`, signed(value));
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const phrase = (text) => `"${text.replace(/["“”]/g, " ")}"`;
export const both = (...queries) => queries.filter(Boolean).map((query, _, all) => (all.length > 1 ? `(${query})` : query)).join(" ");

export function table(heads, rows) {
  const head = h("thead", h("tr", heads.map((text) => h("th", { scope: "col" }, text))));
  return h(".scroll", { tabindex: 0 }, h("table", head, h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell)))))));
}

// A part of the page that loads by itself, so that a slow or failing one holds up nothing else.
export function later(work) {
  const holder = h(".stack", { "aria-busy": "true" }, note("Loading…"));
  work().catch(failure).then((content) => {
    holder.replaceChildren(...[content].flat().filter(Boolean));
    holder.removeAttribute("aria-busy");
  });
  return holder;
}

export function field(label, name, value, attributes = {}) {
  return h(`label.${attributes.wide ? "wide" : ""}`, label, h("input", { name, value, ...attributes, wide: null }));
}

export function choice(label, name, value, options) {
  const listed = Object.entries(options).map(([key, text]) => h("option", { value: key, selected: key === (value ?? "") }, text));
  return h("label", label, h("select", { name }, listed));
}

// A form whose fields are the page's URL.
export function search(path, button, ...fields) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(url(path, Object.fromEntries(new FormData(event.target))));
  };
  return h("form.card.row", { onsubmit, role: "search", style: "display: flex; align-items: end" }, fields, h("button.primary", button));
}

export function postList(posts) {
  const item = (post) =>
    h("li",
      h("a.text", { href: url("/post", { id: post.id }), dir: "auto" }, post.text),
      h(".soft", score(post.score), ` ${post.label} · ${when(post.created_at)}`, post.author && [" · ", link(post.author, "/author", { name: post.author })]));
  return h("ul.list", posts.map(item));
}
