// Builds elements, and brings a page up to date in place. Text only ever becomes text nodes, so a post cannot become markup.

const present = (nodes) => nodes.flat(Infinity).filter((node) => node != null && node !== false && node !== "");

// h("a.soft", { href, onclick }, "text") is <a class="soft" href=…>text</a>. The tag is div by default.
export function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  element.handlers = {};
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) element.handlers[name] = value;
      else if (value != null && value !== false) element.setAttribute(name, value);
    }
  }
  element.append(...present(children));
  return Object.assign(element, element.handlers);
}

const isSame = (old, fresh) => old.nodeName === fresh.nodeName && old.dataset?.key === fresh.dataset?.key && !old.renew === !fresh.renew;

// Makes an element's children like fresh ones. Nodes that stay are not replaced, so they keep focus, typing and selection.
export function patch(parent, ...children) {
  const fresh = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const keys = new Set(fresh.map((node) => node.dataset?.key));
  for (const old of [...parent.children]) if (old.dataset.key && !keys.has(old.dataset.key)) old.remove();
  fresh.forEach((node, place) => {
    const rest = [...parent.childNodes].slice(place);
    const match = rest.findIndex((old) => isSame(old, node));
    if (match < 0 || (match > 0 && !node.dataset?.key)) return parent.insertBefore(node, rest[0] ?? null);
    for (const passed of rest.slice(0, match)) passed.remove();
    patchNode(rest[match], node);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild.remove();
}

function patchNode(old, fresh) {
  if (old instanceof Text) return old.data === fresh.data || (old.data = fresh.data);
  if (old.renew) return old.renew(fresh);
  if (old.matches("form, details[open]") && old.contains(document.activeElement)) return;
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name in old.handlers) old[name] = null;
  Object.assign(old, (old.handlers = fresh.handlers));
  patch(old, [...fresh.childNodes]);
}

export const note = (...text) => h("p.soft", text);
export const failure = (error) => h("p", { role: "alert" }, error.message[0].toUpperCase() + error.message.slice(1));

// A part of the page that loads by itself, so that a slow or failing one holds up nothing else.
// While a page is live, a part loads again only if it is `live` too, and shows what it had meanwhile.
export function later(work, { live = false, key = null } = {}) {
  const holder = h(".stack", { "aria-busy": "true", "data-key": key }, note("Loading…"));
  let isLoading = false;
  const load = async (from) => {
    if (isLoading || !holder.isConnected) return;
    isLoading = true;
    patch(holder, await from().catch(failure));
    holder.removeAttribute("aria-busy");
    isLoading = false;
  };
  holder.classList.add("later");
  return Object.assign(holder, { work, start: () => holder.ariaBusy && load(work).then(() => startParts(holder)), renew: (fresh) => live && load(fresh.work) });
}

export const startParts = (root) => Promise.all([...root.querySelectorAll(".later[aria-busy]")].map((part) => part.start()));
