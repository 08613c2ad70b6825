// Turns, word for word, and the folds that open to them.

import { get, link } from "./api.js";
import { brief, counted, figure, h, time } from "./dom.js";
import { badge, details, opening, stored } from "./parts.js";

const SHOWN_LINES = 12;
const SHOWN_CHARACTERS = 1500;

/** `sought` is the number of a turn to open the way to. */
export function outline({ folds, turns }, sought) {
  return h(
    "div.outline",
    folds.map((each) => fold(each, sought)),
    turns.map((each) => turn(each, sought)),
  );
}

/** A turn away from its session, with the way there. */
export function cited(said) {
  const way = h("a", { href: link("sessions", { session: said.session, turn: said.id }) }, `in ${said.session}`);
  return turn(said, undefined, way);
}

function fold(folded, sought) {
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
  const load = async () => outline(await get(`unfold/${folded.handle}`), sought);
  return opening(".fold", summary, load, folded.first <= sought && sought <= folded.last);
}

function turn(said, sought, way) {
  const made = h(
    `article.turn.${said.role}`,
    details(
      h("b", said.speaker ?? said.role),
      said.is_error && badge("error"),
      way ?? `turn ${figure(said.number)}`,
      time(said.at),
      h("code.id", said.id),
    ),
    said.thinking?.map(({ text }) => text && h("details.thinking", h("summary", "Thinking"), stored(text))),
    said.text && clipped(said.text, said.number === sought),
    said.tool_calls?.map(({ name, input }) => h("div.call", h("b", name), clipped(argumentsOf(input)))),
    said.attachments?.map((item) => badge(`attached: ${item.media_type}`)),
  );
  if (said.number === sought) {
    made.classList.add("sought");
    made.tabIndex = -1;
    setTimeout(() => made.focus());
  }
  return made;
}

function argumentsOf(input) {
  const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  return input?.constructor === Object
    ? Object.entries(input)
        .map(([name, value]) => `${name}: ${shown(value)}`)
        .join("\n")
    : shown(input);
}

function clipped(text, isWhole) {
  const start = text.slice(0, SHOWN_CHARACTERS).split("\n", SHOWN_LINES).join("\n");
  if (isWhole || text.length - start.length < 100) return stored(text);
  const box = stored(start);
  const onclick = () => {
    const isOpen = box.textContent !== text;
    box.textContent = isOpen ? text : start;
    button.textContent = isOpen ? "Show less" : label;
  };
  const label = `Show all ${counted(text.length, "character")}`;
  const button = h("button.plain", { onclick }, label);
  return [box, button];
}
