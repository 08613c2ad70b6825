// What several pages are made of.

import { link, place } from "./api.js";
import { counted, figure, fill, h } from "./dom.js";

const TONES = {
  verified: "good",
  accepted: "good",
  memory_derived: "wary",
  stale_check_needed: "wary",
  open: "wary",
  blocked: "bad",
  rejected: "bad",
  error: "bad",
};

export const badge = (label, tone = TONES[label]) => h(`span.badge.${tone ?? "plain"}`, label.replaceAll("_", " "));
export const details = (...items) =>
  h(
    "p.details",
    items
      .flat()
      .filter(Boolean)
      .map((item) => h("span", item)),
  );
export const heading = (title, ...about) => h("hgroup", h("h1", { dir: "auto" }, title), details(...about));
export const stored = (text) => h("div.stored", { dir: "auto" }, text);
export const failure = (error) => h("p.failure", { role: "alert" }, error.message);
export const empty = (title, why, command) =>
  h("div.empty", h("h2", title), h("p", why), command && h("code", command));
export const stats = (...pairs) =>
  h(
    "dl.stats",
    pairs.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

/** A placeholder, until the promise gives what goes there. */
export function later(promise) {
  const box = h("div.later", { "aria-busy": "true" }, h("p.waiting", "Loading…"));
  promise.catch(failure).then((content) => fill(box, content).removeAttribute("aria-busy"));
  return box;
}

/** A disclosure that loads its content when it is first opened. */
export function opening(selector, summary, load, open = false) {
  const ontoggle = () => {
    if (!box.open || box.querySelector(":scope > .later:not(:has(> .failure))")) return;
    fill(box, box.firstChild, later(load()));
  };
  const box = h(`details${selector}`, { ontoggle, open }, h("summary", h("div", summary)));
  return box;
}

/** The first few, and a button for more. */
export function some(items, show, count = 50) {
  const onclick = () => {
    const [next, ...rest] = some(items.slice(count), show, count);
    more.replaceWith(next, ...rest);
    next.tabIndex = -1;
    next.focus();
  };
  const more = h("button.more", { onclick }, `Show more (${figure(items.length - count)} left)`);
  return [...items.slice(0, count).map(show), ...(items.length > count ? [more] : [])];
}

/** Its fields go into the address, so a reload, the back button and a shared link all work. */
export function filters(...fields) {
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = link(place().page, Object.fromEntries(new FormData(form)));
  };
  const onchange = (event) => event.target.tagName === "SELECT" && form.requestSubmit();
  const form = h("form.filters", { onsubmit, onchange }, fields);
  return form;
}

export function choice(label, name, options) {
  const listed = options.map(([value, text]) => h("option", { value, selected: value === place()[name] }, text));
  return h("label", label, h("select", { name, id: name }, listed));
}

export const sessionAbout = (session) => [
  session.host && badge(session.host),
  session.model,
  session.branch && `on ${session.branch}`,
  session.forked_from && `forked from ${session.forked_from}`,
  session.parent && badge("sub-agent"),
  counted(session.turns, "turn"),
];
