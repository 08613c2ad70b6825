// What is believed, and for each fact its history and evidence.

import { get } from "../api.js";
import { counted, h, moment, sentence, time } from "../dom.js";
import { badge, details, empty, filters, heading, opening, some, stored } from "../parts.js";
import { cited } from "../turns.js";

export default async function facts({ words = "", as_of, fact: sought }) {
  const [all, pins] = await Promise.all([get("facts", { as_of }), get("pins")]);
  const holds = (fact) => `${fact.text} ${fact.key ?? ""} ${fact.why}`.toLowerCase().includes(words.toLowerCase());
  const shown = all
    .filter(holds)
    .toReversed()
    .toSorted((a, b) => (b.id === sought) - (a.id === sought));
  const pinned = pins.length > 0 && [
    h("h2", "Pinned"),
    h(
      "div.list",
      pins.map(({ text }) => h("div.row", stored(text))),
    ),
  ];
  if (!all.length && !as_of) {
    const why =
      "A fact is what is believed now. Agents propose them, and the curator checks each against its evidence.";
    return [heading("Facts"), empty("No facts yet", why, 'foldmem remember "Orders live in PostgreSQL"'), pinned];
  }
  const entry = (fact) => opening(".fold.fact", statement(fact), () => history(fact.id), fact.id === sought);
  return [
    heading("Facts", counted(shown.length, "fact"), as_of ? `as believed on ${as_of}` : "the newest first"),
    filters(
      h("label.wide", "Containing", h("input", { type: "search", name: "words", id: "words", value: words })),
      h("label", "As of", h("input", { type: "date", name: "as_of", id: "as_of", value: as_of })),
      h("button", { id: "show" }, "Show"),
    ),
    shown.length ? h("div.stack", some(shown, entry)) : empty("No fact fits", "Try other words, or a later day."),
    pinned,
  ];
}

/** Of a fact or a ticket. */
export function statement({ text, why, trust, kind, rejected, key, scope, at, expires, id }, ...more) {
  return [
    stored(text),
    why && h("p.quiet", { dir: "auto" }, `Because: ${why}`),
    details(
      ...more,
      badge(trust),
      kind !== "fact" && (rejected ? badge("decided against", "bad") : badge(kind)),
      scope !== "project" && badge(scope),
      key && h("code", key),
      time(at),
      expires && `until ${moment(expires)}`,
      h("code.id", id),
    ),
  ];
}

export function evidence(handles, turns) {
  const others = handles.filter((handle) => !handle.startsWith("fold_") && !turns.some(({ id }) => id === handle));
  return [
    turns.map(cited),
    others.length > 0 &&
      details(
        "Also cites",
        others.map((name) => h("code", name)),
      ),
  ];
}

async function history(id) {
  const versions = await get(`facts/${id}/history`);
  const version = ({ fact, ticket, turns }) =>
    h(
      "section.version",
      h("h2", fact.ended ? `From ${moment(fact.at)} to ${moment(fact.ended)}` : `Since ${moment(fact.at)}`),
      fact.id !== id && statement(fact, fact.ended && badge("replaced")),
      ticket && h("p.quiet", ticket.agent && `Proposed by ${ticket.agent}. `, sentence(ticket.reason)),
      evidence(fact.evidence, turns),
    );
  return h("div.outline", versions.toReversed().map(version));
}
