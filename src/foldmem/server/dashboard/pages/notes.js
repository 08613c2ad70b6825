// The tree of notes: recent ones whole, and older ones in blocks that open to their halves.

import { erasing } from "../actions.js";
import { get } from "../api.js";
import { counted, figure, h, time } from "../dom.js";
import { badge, details, empty, heading, opening, stored } from "../parts.js";
import { marked, patternOf } from "../words.js";

const LINES = 16;

export default async function notes({ note: id, words }) {
  const [lines, found] = await Promise.all([
    get("notes", { lines: LINES }),
    id && get(`notes/${encodeURIComponent(id)}`),
  ]);
  if (!lines.length) {
    const why = "A note is one dated line about what was done or learned. Agents write them as they work.";
    return [heading("Notes"), empty("No notes yet", why, 'foldmem note "moved CI to the new runners"')];
  }
  const count = (lines.at(-1).number ?? lines.at(-1).last) + 1;
  const view = { sought: found?.[0]?.number, pattern: patternOf(words) };
  return [heading("Notes", counted(count, "note"), "the newest first"), branch(lines, view)];
}

function branch(lines, view) {
  return h(
    "div.outline",
    lines.toReversed().map((line) => (line.id ? note(line, view) : block(line, view))),
  );
}

function note({ id, number, at, text }, { sought, pattern }) {
  const about = details(h("b", `#${number}`), time(at), text !== "[erased]" && erasing("Erase…", { handle: id }));
  if (number === sought) return h("article.turn.sought", about, stored(marked(text, pattern)));
  return h("article.turn", about, stored(text));
}

function block({ first, last, text, extract }, view) {
  const about = details(
    h("b", `#${first}–${last}`),
    `${figure(last - first + 1)} notes`,
    badge(extract ? "extract" : "summary"),
  );
  const name = `${first}-${last}`;
  const load = async () => branch(await get(`notes/${name}`), view);
  return opening(".fold", name, [about, stored(text)], load, first <= view.sought && view.sought <= last);
}
