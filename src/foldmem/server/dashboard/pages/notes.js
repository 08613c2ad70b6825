// The tree of notes: recent ones whole, and older ones in blocks that open to their halves.

import { get } from "../api.js";
import { counted, figure, h, time } from "../dom.js";
import { badge, details, empty, heading, opening, stored } from "../parts.js";

const LINES = 16;

export default async function notes() {
  const lines = await get("notes", { lines: LINES });
  if (!lines.length) {
    const why = "A note is one dated line about what was done or learned. Agents write them as they work.";
    return [heading("Notes"), empty("No notes yet", why, 'foldmem note "moved CI to the new runners"')];
  }
  const count = (lines.at(-1).number ?? lines.at(-1).last) + 1;
  return [heading("Notes", counted(count, "note"), "the newest first"), branch(lines)];
}

const branch = (lines) =>
  h(
    "div.outline",
    lines.toReversed().map((line) => (line.id ? note(line) : block(line))),
  );
const note = ({ number, at, text }) => h("article.turn", details(h("b", `#${number}`), time(at)), stored(text));

function block({ first, last, text, extract }) {
  const about = details(
    h("b", `#${first}–${last}`),
    `${figure(last - first + 1)} notes`,
    badge(extract ? "extract" : "summary"),
  );
  return opening(".fold", [about, stored(text)], async () => branch(await get(`notes/${first}-${last}`)));
}
