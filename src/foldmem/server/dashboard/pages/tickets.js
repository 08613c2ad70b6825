// The queue of proposals that wait for a person.

import { get, post } from "../api.js";
import { counted, h, say, sentence } from "../dom.js";
import { badge, choice, empty, failure, filters, heading, later, some } from "../parts.js";
import { evidence, statement } from "./facts.js";

export default async function tickets({ show }, { grant, redraw }) {
  const all = await get("tickets", { waiting: show !== "all" });
  const waits = (ticket) => ["open", "blocked"].includes(ticket.status);
  const card = (ticket) =>
    h(
      "article.card",
      statement(ticket, badge(ticket.status), ticket.agent && `from ${ticket.agent}`),
      h("p.quiet", { dir: "auto" }, sentence(ticket.reason)),
      waits(ticket) && later(get(`tickets/${ticket.id}`).then(atStake)),
      waits(ticket) && (grant.scopes.includes("review") ? verdict(ticket, redraw) : h("p.quiet", CANNOT_REVIEW)),
    );
  return [
    heading("Tickets", `${counted(all.filter(waits).length, "proposal")} waiting for a person`),
    filters(
      choice("Show", "show", [
        ["", "Waiting"],
        ["all", "All, the newest first"],
      ]),
    ),
    all.length
      ? h("div.stack", some(show === "all" ? all.toReversed() : all, card, 20))
      : empty(
          "Nothing waits for you",
          "A proposal stops here if it conflicts with a fact, or if only a tool's output supports an instruction.",
        ),
  ];
}

const CANNOT_REVIEW = "To settle it, sign in with a token that has the scope review.";

function atStake({ ticket, rivals, turns }) {
  return [
    rivals.map((fact) => h("section.rival", h("h2", "It would replace"), statement(fact))),
    ticket.evidence.length > 0 && h("section.version", h("h2", "Its evidence"), evidence(ticket.evidence, turns)),
  ];
}

function verdict(ticket, redraw) {
  const reason = h("input", { "aria-label": "Reason", placeholder: "Reason (optional)" });
  const button = (selector, label, action, done, more) => {
    const onclick = async () => {
      row.disabled = true;
      try {
        await post(`tickets/${ticket.id}/${action}`, { reason: reason.value, ...more });
        say(done);
        await redraw();
      } catch (error) {
        row.disabled = false;
        row.parentNode.querySelector(".failure")?.remove();
        row.after(failure(error));
      }
    };
    return h(selector, { onclick }, label);
  };
  const row = h(
    "fieldset.verdict",
    reason,
    button("button.main", "Accept", "accept", "Accepted. It is now a verified fact."),
    ticket.rivals.length > 0 &&
      button("button", "Keep both", "accept", "Accepted, beside the older fact.", { keep_both: true }),
    button("button.refusing", "Reject", "reject", "Rejected."),
  );
  return row;
}
