// Turns, word for word, and the folds that open to them.

import { erasing } from "./actions.js";
import { link, place } from "./address.js";
import { get } from "./api.js";
import { brief, counted, figure, h, time } from "./dom.js";
import { badge, details, opening, stored } from "./parts.js";
import { marked } from "./words.js";

const SHOWN_LINES = 12;
const SHOWN_CHARACTERS = 1500;

/**
 * `view.sought` is a turn to open the way to, and `view.pattern` matches the words to mark in it.
 * With `view.isAway`, the turns are shown away from their session, and each links to it, in `view.namespace`.
 */
export function outline({ folds, turns }, view = {}) {
  return h(
    "div.outline",
    folds.map((each) => fold(each, view)),
    turns.map((each) => turn(each, view)),
  );
}

export const cited = (said, namespace) => turn(said, { isAway: true, namespace });

function fold(folded, view) {
  const span = `${figure(folded.first)}–${figure(folded.last)}`;
  const summary = [
    details(
      h("b", folded.first < folded.last ? `Turns ${span}` : `Turn ${figure(folded.first)}`),
      time(folded.at),
      `${brief(folded.tokens)} tokens`,
      folded.requests > 1 && counted(folded.requests, "request"),
      h("code.id", folded.handle),
    ),
    (folded.asks.length ? folded.asks.slice(0, 2) : [folded.ending]).map((text) => h("p.line", { dir: "auto" }, text)),
    folded.files.length > 0 && h("p.line.files", folded.files.join("  ")),
  ];
  const load = async () => outline(await get(`unfold/${folded.handle}`), view);
  const holdsSought = folded.first <= view.sought?.number && view.sought.number <= folded.last;
  return opening(".fold", folded.handle, summary, load, holdsSought);
}

function turn(said, { sought, pattern, isAway, namespace = place().namespace }) {
  const isSought = said.id === sought?.id;
  const show = (text) => (isSought ? stored(marked(text, pattern)) : clipped(text));
  const thought = ({ text }) => {
    const open = isSought && Boolean(pattern?.test(text));
    return text && h("details.thinking", { open }, h("summary", "Thinking"), open ? show(text) : stored(text));
  };
  const way = h(
    "a",
    { href: link("sessions", { namespace, session: said.session, turn: said.id }) },
    `in ${said.session}`,
  );
  return h(
    `article.turn.${said.role}${isSought ? ".sought" : ""}`,
    details(
      h("b", said.speaker ?? said.role),
      said.is_error && badge("error"),
      said.meta?.compaction && badge("the host's summary"),
      isAway ? way : `turn ${figure(said.number)}`,
      time(said.at),
      h("code.id", said.id),
      said.text !== "[erased]" && namespace === place().namespace && erasing("Erase…", { handle: said.id }),
    ),
    said.thinking?.map(thought),
    said.text && show(said.text),
    said.tool_calls?.map(({ name, input }) => h("div.call", h("b", name), show(argumentsOf(input)))),
    said.attachments?.map((item) => badge(`attached: ${item.media_type}`)),
  );
}

function argumentsOf(input) {
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return input?.constructor === Object
    ? Object.entries(input)
        .map(([name, value]) => `${name}: ${shown(value)}`)
        .join("\n")
    : shown(input);
}

export function clipped(text) {
  const start = text.slice(0, SHOWN_CHARACTERS).split("\n", SHOWN_LINES).join("\n");
  if (text.length - start.length < 100) return stored(text);
  const box = stored(start);
  const onclick = () => {
    const isOpen = box.textContent !== text;
    box.textContent = isOpen ? text : start;
    button.textContent = isOpen ? "Show less" : label;
  };
  const label = `Show all ${counted(text.length, "character")}`;
  const button = h("button.plain.expand", { onclick }, label);
  return [box, button];
}
