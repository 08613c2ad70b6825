// How full the context was over a session, and what it cost.

import { link } from "../address.js";
import { get } from "../api.js";
import { chart, contextChart } from "../chart.js";
import { brief, counted, dollars, h, moment } from "../dom.js";
import { choice, empty, filters, heading, stats } from "../parts.js";
import { NO_SESSIONS } from "./sessions.js";

const BUDGETS = [8000, 32000, 128000, 200000];

export default async function budget({ session, budget }) {
  const all = (await get("sessions")).filter((each) => each.turns);
  if (!all.length) return [heading("Budget"), empty(...NO_SESSIONS)];
  const name = session ?? all[0].name;
  const usage = await get("usage", { session: name, budget });
  const described = (each) => [moment(each.started), each.host, (each.title || each.name).slice(0, 70)];
  const isPriced = usage.cost_usd !== null;
  const cost = { title: "Cost so far", points: usage.points, measure: "cost_usd", format: dollars, height: 180 };
  return [
    heading(
      "Budget",
      "How full the model's context was, and what its replies cost",
      h("a", { href: link("sessions", { session: name }) }, "Open the session"),
    ),
    filters(
      choice(
        "Session",
        "session",
        all.map((each) => [each.name, described(each).filter(Boolean).join(" · ")]),
      ),
      choice("Window", "budget", [
        ["", "As it ran"],
        ...BUDGETS.map((each) => [`${each}`, `Replayed at ${brief(each)}`]),
      ]),
    ),
    stats(
      [
        usage.reported ? "Largest context" : "Largest window, replayed",
        brief(Math.max(0, ...usage.points.map((point) => point.tokens))),
      ],
      [budget ? "Tokens in, as it ran" : "Tokens in", usage.input ? brief(usage.input) : "–"],
      ["Of those, cached", usage.input ? `${Math.round((100 * usage.cached) / usage.input)}%` : "–"],
      ["Tokens out", usage.output ? brief(usage.output) : "–"],
      [budget ? "Cost, as it ran" : "Cost", isPriced ? dollars(usage.cost_usd) : "–"],
    ),
    contextChart(usage, 240),
    isPriced && chart(cost),
    h(
      "p.quiet",
      isPriced
        ? "Costs are those that foldmem's agent recorded, or else list prices. A subscription costs otherwise."
        : "No cost is known: that takes a reply's token counts and a model with a listed price.",
      isPriced &&
        usage.unpriced > 0 &&
        ` It leaves out ${counted(usage.unpriced, "turn")} whose model has no listed price.`,
    ),
  ];
}
