// What is believed, and for each fact its history, its evidence and the ways to correct it.

import { action, confirming, erasing, switching } from "../actions.js";
import { linkTo } from "../address.js";
import { get, post, request } from "../api.js";
import { counted, h, moment, sentence, time } from "../dom.js";
import { badge, details, empty, filters, heading, opening, some, stored } from "../parts.js";
import { cited } from "../turns.js";

const MARKS = {
  stale: "A file that it cites has changed since.",
  disputed: "A proposal that contradicts it waits under Tickets.",
  muted: "It is left out of what hooks inject.",
};

export default async function facts({ containing = "", as_of, fact: sought }) {
  const [all, pins] = await Promise.all([get("facts/standing", { as_of: as_of && endOf(as_of) }), get("pins")]);
  const isListed = all.some(({ fact }) => fact.id === sought);
  const ended = sought && !isListed && (await past(sought));
  const pinned = pins.length > 0 && [h("h2", "Pinned"), h("div.list", pins.map(pin))];
  if (!all.length && !as_of && !ended) {
    const why =
      "A fact is what is believed now. Agents propose them, and the curator checks each against its evidence.";
    return [heading("Facts"), empty("No facts yet", why, 'foldmem remember "Orders live in PostgreSQL"'), pinned];
  }
  const holds = ({ fact }) =>
    `${fact.text} ${fact.key ?? ""} ${fact.why}`.toLowerCase().includes(containing.toLowerCase());
  const shown = all
    .filter(holds)
    .toReversed()
    .toSorted((a, b) => (b.fact.id === sought) - (a.fact.id === sought));
  const show = (standing) => entry(standing, standing.fact.id === sought, !as_of);
  return [
    heading("Facts", counted(shown.length, "fact"), as_of ? `as believed at the end of ${as_of}` : "the newest first"),
    ended,
    filters(
      h("label.wide", "Containing", h("input", { type: "search", name: "containing", id: "words", value: containing })),
      h("label", "As of", h("input", { type: "date", name: "as_of", id: "as_of", value: as_of })),
      h("button", { id: "show" }, "Show"),
    ),
    shown.length
      ? h("div.stack", some("facts", shown, show))
      : empty("No fact fits", "Try other words, or a later day."),
    pinned,
  ];
}

/** The last moment of a day where the reader is, since every time on the page is shown there. */
function endOf(day) {
  const end = new Date(`${day}T23:59:59.999`);
  return Number.isNaN(end.valueOf()) ? day : end.toISOString();
}

function entry({ fact, marks, origin }, isSought, isCurrent) {
  const load = async () => [
    marks.map((mark) => h("p.quiet", MARKS[mark])),
    isCurrent && corrections(fact, marks.includes("muted")),
    history(await get(`facts/${fact.id}/history`), fact.id, origin),
  ];
  const standing = marks.length ? marks.map((mark) => badge(mark, "wary")) : badge(fact.trust);
  return opening(`.fold.fact${isSought ? ".sought" : ""}`, fact.id, statement(fact, standing), load, isSought);
}

/** A fact that a link names, and that holds no longer. */
async function past(id) {
  const versions = await get(`facts/${encodeURIComponent(id)}/history`);
  const { fact } = versions.find((version) => version.fact.id.startsWith(id));
  const successor = fact.replaced_by && h("a", { href: linkTo(fact.replaced_by) }, "See what replaced it");
  return h("section.card.sought", statement(fact, badge(endingOf(fact), "bad"), successor), history(versions, fact.id));
}

function endingOf(fact) {
  if (fact.replaced_by) return "replaced";
  return fact.ended ? "retired" : "not current";
}

function corrections(fact, isMuted) {
  const { id } = fact;
  const correct = () => {
    const text = h("textarea", { required: true, rows: 3 }, fact.text);
    confirming("Correct this fact", h("label", "What holds now", text), "Save", async () => {
      const { status } = await post(`facts/${id}/correct`, { text: text.value.trim() });
      return status === "accepted" ? "Corrected. The old fact stays in its history." : "It was not taken. See Tickets.";
    });
  };
  const retire = () => {
    const what = [stored(fact.text), h("p.quiet", "Nothing takes its place. It stays in the history.")];
    confirming("Retire this fact", what, "Retire", () => post(`facts/${id}/retire`).then(() => "Retired."));
  };
  return h(
    "div.actions",
    action("Correct…", ["remember", "WHAT HOLDS NOW", "--supersedes", id, "--scope", fact.scope], correct),
    action("Retire…", ["memory", "retire", id], retire),
    switching(isMuted ? "Unmute" : "Mute", ["mute", id], `mutes/${id}`, isMuted, isMuted ? "Unmuted." : "Muted."),
    erasing("Erase…", { handle: id }),
  );
}

function pin({ id, text }) {
  const unpin = () => {
    const what = [stored(text), h("p.quiet", "A pin's text is not kept.")];
    confirming("Remove this pin", what, "Unpin", () => request("DELETE", `pins/${id}`).then(() => "Unpinned."));
  };
  return h("div.row", stored(text), action("Unpin…", ["unpin", id], unpin));
}

/** Of a fact or a ticket. `standing` leads its details. */
export function statement({ text, why, kind, rejected, key, scope, at, expires, id }, ...standing) {
  return [
    stored(text),
    why && h("p.quiet", { dir: "auto" }, `Because: ${why}`),
    details(
      ...standing,
      kind !== "fact" && (rejected ? badge("decided against", "bad") : badge(kind)),
      scope !== "project" && badge(scope === "user_identity" ? "about the user" : scope),
      key && h("code", key),
      time(at),
      expires && `until ${moment(expires)}`,
      h("code.id", id),
    ),
  ];
}

/** `namespace` has the turns, if that is not the one that is shown. */
export function evidence(handles, turns, namespace = undefined) {
  const others = handles.filter((handle) => !handle.startsWith("fold_") && !turns.some(({ id }) => id === handle));
  return [
    turns.map((said) => cited(said, namespace)),
    others.length > 0 &&
      details(
        "Also cites",
        others.map((name) => h("code", name)),
      ),
  ];
}

function history(versions, id, origin = undefined) {
  const version = ({ fact, ticket, turns }) =>
    h(
      "section.version",
      h("h2", fact.ended ? `From ${moment(fact.at)} to ${moment(fact.ended)}` : `Since ${moment(fact.at)}`),
      fact.id !== id && statement(fact, fact.ended ? badge(endingOf(fact)) : badge("current", "good")),
      ticket && h("p.quiet", ticket.agent && `Proposed by ${ticket.agent}. `, sentence(ticket.reason)),
      evidence(fact.evidence, turns, origin),
    );
  return h("div.outline", versions.toReversed().map(version));
}
