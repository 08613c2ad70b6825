// Search across sessions, notes and facts.

import { get, link } from "../api.js";
import { counted, h, time } from "../dom.js";
import { badge, choice, details, empty, filters, heading, later, stored } from "../parts.js";

const MOST = 50;
const COMMON = /^(and|are|did|does|for|from|has|have|how|not|that|the|this|was|were|wh(at|en|ere|ich|o|y)|with|you)$/i;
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
      ? later(get("search", { query, kind, since, limit: MOST }).then((hits) => results(hits, query)))
      : empty("Search every session", 'Ask in plain words. "Quotes" match exactly. The / key brings you here.'),
  ];
}

function results(hits, query) {
  if (!hits.length) return empty("Nothing matches", "Try other words or fewer, or widen the filters.");
  const count = hits.length < MOST ? counted(hits.length, "passage") : `The best ${MOST} passages`;
  return [
    h("p.quiet", { role: "status" }, count),
    h(
      "div.list",
      hits.map((hit) => row(hit, query)),
    ),
  ];
}

function row(hit, query) {
  const href = {
    turn: link("sessions", { session: hit.session, turn: hit.id }),
    fact: link("facts", { fact: hit.id }),
    note: link("notes"),
  }[hit.kind];
  const origin = hit.kind === "turn" ? [h("b", hit.speaker ?? hit.role), `in ${hit.session}`] : badge(hit.kind);
  const about = details(origin, time(hit.at), h("code.id", hit.id));
  return h(href ? "a.row.hit" : "div.row.hit", { href }, about, stored(marked(hit.text, query)));
}

/** From just before the first match, with each marked. */
function marked(text, query) {
  const words = (query.match(/[\p{L}\p{N}_]{3,}|\p{Lo}+/gu) ?? []).filter((word) => !COMMON.test(word));
  if (!words.length) return text;
  const pattern = new RegExp(`(?<![a-z])(${words.join("|")})`, "iu");
  const lead = text.slice(0, Math.max(0, text.search(pattern)));
  const start = lead.length - lead.split("\n").slice(-2).join("\n").slice(-200).length;
  const parts = text.slice(start).split(pattern);
  return [start > 0 && "…", parts.map((part, index) => (index % 2 ? h("mark", part) : part))];
}
