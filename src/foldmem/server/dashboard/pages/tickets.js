// The queue of proposals that wait for a person. A verdict changes its own card and nothing else, so the page stays put.

import { place } from "../address.js";
import { command, get, post, token } from "../api.js";
import { counted, fill, h, sentence } from "../dom.js";
import { badge, choice, empty, failure, filters, heading, later, some } from "../parts.js";
import { evidence, statement } from "./facts.js";

const waits = (ticket) => ["open", "blocked"].includes(ticket.status);
const hasPersonsVerdict = (ticket) => /^a person (accepted|rejected) it/.test(ticket.reason);

export default async function tickets({ show }, { recount }) {
  const all = await get("tickets", { waiting: show !== "all" });
  const summary = h("span");
  let waiting = all.filter(waits).length;
  const tally = (change) => {
    waiting += change;
    fill(summary, `${counted(waiting, "proposal")} waiting for a person`);
    recount("tickets", waiting);
  };
  tally(0);
  const ordered = show === "all" ? all.toReversed() : all;
  const why = "A proposal stops here if it conflicts with a fact, or if only a tool's output supports an instruction.";
  return [
    heading("Tickets", summary),
    filters(
      choice("Show", "show", [
        ["", "Waiting"],
        ["all", "All, the newest first"],
      ]),
    ),
    all.length
      ? h(
          "div.stack",
          some("tickets", ordered, (ticket) => card(ticket, tally), 20),
        )
      : empty("Nothing waits for you", why),
  ];
}

function card(ticket, tally) {
  const standing = h("span", badge(ticket.status));
  const stakes = h("div.later");
  const outcome = h("div.outcome", { role: "status", tabindex: -1 });

  /** Show what is at stake now, and only then the buttons, so that a verdict is on what was seen. */
  function review(id, reason = "") {
    const loaded = get(`tickets/${id}`).then((found) => [atStake(found), verdicts(found.ticket, reason, settle)]);
    fill(stakes, later(loaded));
  }

  async function settle(id, path, body, done) {
    try {
      const { status } = await post(`tickets/${id}/${path}`, body);
      fill(standing, badge(status));
      fill(outcome, h("b", done), undoing(id)).focus({ preventScroll: true });
      tally(-1);
    } catch (error) {
      fill(outcome, failure(error));
      review(id, body.reason);
    }
  }

  function undoing(id) {
    if (!token.mayReview) return h("code.command", command("tickets", "reopen", id));
    const onclick = async () => {
      button.disabled = true;
      try {
        const reopened = await post(`tickets/${id}/reopen`);
        fill(standing, badge(reopened.status));
        fill(outcome, h("b", "The verdict is undone.")).focus({ preventScroll: true });
        review(reopened.id);
        tally(1);
      } catch (error) {
        fill(outcome, failure(error));
      }
    };
    const button = h("button.plain", { onclick }, "Undo");
    return button;
  }

  if (waits(ticket)) review(ticket.id);
  else if (hasPersonsVerdict(ticket)) fill(outcome, undoing(ticket.id));
  return h(
    "article.card",
    statement(ticket, standing, badge(ticket.trust), ticket.agent && `from ${ticket.agent}`),
    h("p.quiet", { dir: "auto" }, sentence(ticket.reason)),
    stakes,
    outcome,
  );
}

function atStake({ ticket, rivals, turns, namespace }) {
  const isShared = ticket.scope === "user_identity" && namespace === place().namespace && namespace !== "user";
  return [
    rivals.map((fact) => h("section.rival", h("h2", "It would replace"), statement(fact, badge(fact.trust)))),
    ticket.evidence.length > 0 && h("section.version", h("h2", "Its evidence"), evidence(ticket.evidence, turns)),
    isShared &&
      h("p.quiet", "Accepted here, it stays in this namespace, and does not follow the user to other projects."),
  ];
}

function verdicts(ticket, earlierReason, settle) {
  const { id, rivals } = ticket;
  if (!waits(ticket)) return h("p.quiet", `It was ${ticket.status} meanwhile.`);
  if (!token.mayReview) {
    const commands = ["accept", "reject"].map((verdict) => h("code.command", command("tickets", verdict, id)));
    return [
      h("p.quiet", "To settle it here, sign in with a token that has the scope review. Or run one of:"),
      commands,
    ];
  }
  const hasExpired = ticket.expires && new Date(ticket.expires) <= new Date();
  const reason = h("input", { "aria-label": "Reason", placeholder: "Reason (optional)", value: earlierReason });
  const button = (selector, label, path, more, done) => {
    const onclick = () => {
      row.disabled = true;
      settle(id, path, { reason: reason.value, ...more }, done);
    };
    return h(selector, { onclick }, label);
  };
  const accepting = [
    button("button.main", "Accept", "accept", { replacing: rivals }, "Accepted. It is now a verified fact."),
    rivals.length > 0 &&
      button("button", "Keep both", "accept", { keep_both: true }, "Accepted, beside the older fact."),
  ];
  const row = h(
    "fieldset.verdict",
    reason,
    hasExpired ? badge("expired", "bad") : accepting,
    button("button.refusing", "Reject", "reject", {}, "Rejected."),
  );
  return row;
}
