// What several pages are made of.

import { go, kept, link, place } from "./address.js";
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

const loading = new Set();

/** A placeholder, until the promise gives what goes there. */
export function later(promise) {
  const box = h("div.later", { "aria-busy": "true" }, h("p.waiting", "Loading…"));
  const filled = promise.catch(failure).then((content) => {
    fill(box, content).removeAttribute("aria-busy");
    loading.delete(filled);
  });
  loading.add(filled);
  return box;
}

/** Wait for every placeholder, and for those that come inside them. */
export async function allLoaded() {
  while (loading.size) await Promise.all(loading);
}

/** A disclosure that loads its content when it is first opened. Back finds it as it was left, by its `key`. */
export function opening(selector, key, summary, load, isOpenAtFirst = false) {
  const open = kept.get(`open ${key}`) ?? isOpenAtFirst;
  const ontoggle = () => {
    if (box.isConnected && box.open !== (kept.get(`open ${key}`) ?? isOpenAtFirst)) kept.set(`open ${key}`, box.open);
    if (!box.open || box.querySelector(":scope > .later:not(:has(> .failure))")) return;
    fill(box, box.firstChild, later(load()));
  };
  const box = h(`details${selector}`, { ontoggle, open }, h("summary", h("div", summary)), open && later(load()));
  return box;
}

/**
 * The first `count` items, and a button for more. Back finds as many shown, by the list's `key`.
 * `complete` may fetch more about each batch, once it is shown.
 */
export function some(key, items, show, count = 50, complete = undefined) {
  let shown = 0;
  const label = () => `Show more (${figure(items.length - shown)} left)`;
  const next = () => {
    const batch = items.slice(shown, shown + count);
    shown += batch.length;
    return [...batch.map(show), ...(complete ? [h("div.aside", later(complete(batch)))] : [])];
  };
  const onclick = () => {
    const [first, ...rest] = next();
    more.before(first, ...rest);
    kept.set(`shown ${key}`, shown);
    if (shown < items.length) fill(more, label());
    else more.remove();
    if (!first.matches("a")) first.tabIndex = -1;
    first.focus();
  };
  const rows = next();
  while (shown < Math.min(items.length, kept.get(`shown ${key}`) ?? 0)) rows.push(...next());
  const more = h("button.more", { onclick }, label());
  return [rows, shown < items.length && more];
}

/** Its fields go into the address, so a reload, the back button and a shared link all work. */
export function filters(...fields) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(link(place().page, Object.fromEntries(new FormData(form))));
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
