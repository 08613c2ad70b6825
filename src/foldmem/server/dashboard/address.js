// The address bar, which names the page and its filters, and the history, which keeps the reader's place in each page.

export function place() {
  const [page, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  return { ...Object.fromEntries(new URLSearchParams(query)), page };
}

export const link = (page, query = {}) => `#/${page}?${withNamespace(query)}`;

/** The link to a turn, a fold, a note or a fact, or undefined for another kind of id. */
export function linkTo(id, query = {}) {
  const kind = id.match(/^(turn|fold|note|fact)_[0-9a-f]+$/)?.[1];
  if (kind === "note") return link("notes", { note: id, ...query });
  if (kind === "fact") return link("facts", { fact: id, ...query });
  const lastTurn = `turn_${id.slice("fold_".length, "fold_".length + 16)}`; // A fold's handle starts with its digits.
  return kind && link("sessions", { turn: lastTurn, ...query });
}

/** A parameter that is empty is left out, and a list is given once for each item. */
export function withNamespace(query) {
  const given = Object.entries({ namespace: place().namespace, ...query }).filter(([, value]) => value);
  return new URLSearchParams(given.flatMap(([name, value]) => [value].flat().map((item) => [name, item])));
}

/** Go to a link. If that is where the reader is, the page is fetched again. */
export function go(href) {
  if (href === location.hash) redraw();
  else location.hash = href;
}

export const redraw = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** How far a page was scrolled and opened. It holds no stored text, so Back never shows what was erased since. */
export const kept = {
  get: (key) => history.state?.[key],
  set: (key, value) => history.replaceState({ ...history.state, [key]: value }, ""),
};
