// Search across sessions, notes and facts.

import { erasing } from "../actions.js";
import { linkTo } from "../address.js";
import { get } from "../api.js";
import { counted, h, time } from "../dom.js";
import { badge, choice, details, empty, filters, heading, later, stored } from "../parts.js";
import { marked, patternOf } from "../words.js";

const MOST = 50;
const KINDS = [
  ["", "Everything"],
  ["turn", "Turns"],
  ["note", "Notes"],
  ["fact", "Facts"],
  ["code", "Code"],
];
const AGES = [
  ["", "Any time"],
  ["1d", "Past day"],
  ["7d", "Past week"],
  ["30d", "Past month"],
  ["1y", "Past year"],
];

export default function search({ query = "", kind, since }) {
  const box = h("input.first", { type: "search", name: "query", id: "query", value: query, autocomplete: "off" });
  return [
    heading("Search"),
    filters(
      h("label.wide", "Words", box),
      choice("In", "kind", KINDS),
      choice("From", "since", AGES),
      h("button.main", "Search"),
    ),
    query.trim()
      ? later(results({ query, kind, since }))
      : empty("Search every session", 'Ask in plain words. "Quotes" match exactly. The / key brings you here.'),
  ];
}

async function results(question) {
  const { query } = question;
  const [hits, sessions] = await Promise.all([get("search", { ...question, limit: MOST }), get("sessions")]);
  const exact = query.trim().replace(/^"(.*)"$/, "$1");
  const erase = erasing("Erase all that holds this text…", { matching: exact }); // That finds parts of words too.
  if (!hits.length) return [empty("Nothing matches", "Try other words or fewer, or widen the filters."), erase];
  const count = hits.length < MOST ? counted(hits.length, "passage") : `The best ${MOST} passages`;
  const byName = new Map(sessions.map((session) => [session.name, session]));
  return [
    h("div.actions", h("p.quiet", { role: "status" }, count), erase),
    h(
      "div.list",
      hits.map((hit) => row(hit, query, byName.get(hit.session))),
    ),
  ];
}

function row(hit, query, session) {
  const href = linkTo(hit.id, { session: hit.session, words: query });
  const origin = [h("b", hit.speaker ?? hit.role), `in ${session?.title || hit.session}`];
  const about = details(
    hit.kind === "turn" ? origin : badge(hit.kind),
    session?.host && badge(session.host),
    time(hit.at),
    hit.marks.map((mark) => badge(mark, "wary")),
    h("code.id", hit.id),
  );
  return h(href ? "a.row.hit" : "div.row.hit", { href }, about, stored(fromFirstMatch(hit.text, patternOf(query))));
}

function fromFirstMatch(text, pattern) {
  if (!pattern) return text;
  const lead = text.slice(0, Math.max(0, text.search(pattern)));
  const start = lead.length - lead.split("\n").slice(-2).join("\n").slice(-200).length;
  return [start > 0 && "…", marked(text.slice(start), pattern)];
}
