// How full the context was over a session, and what it cost.

import { get } from "../api.js";
import { chart } from "../chart.js";
import { brief, counted, dollars, h } from "../dom.js";
import { choice, empty, filters, heading, stats } from "../parts.js";
import { NO_SESSIONS } from "./sessions.js";

const BUDGETS = [8000, 32000, 128000, 200000];

export default async function budget({ session, budget }) {
  const all = (await get("sessions")).filter((each) => each.turns);
  if (!all.length) return [heading("Budget"), empty(...NO_SESSIONS)];
  const usage = await get("usage", { session: session ?? all[0].name, budget });
  const isPriced = usage.cost_usd !== null;
  const cost = { title: "Cost so far", points: usage.points, measure: "cost_usd", format: dollars, height: 180 };
  return [
    heading("Budget", "How full the model's context was, and what its replies cost"),
    filters(
      choice(
        "Session",
        "session",
        all.map((each) => [each.name, (each.title || each.name).slice(0, 70)]),
      ),
      choice("Window", "budget", [
        ["", "As it ran"],
        ...BUDGETS.map((each) => [`${each}`, `Replayed at ${brief(each)}`]),
      ]),
    ),
    stats(
      ["Largest context", brief(Math.max(0, ...usage.points.map((point) => point.tokens)))],
      ["Tokens in", usage.input ? brief(usage.input) : "–"],
      ["Of those, cached", usage.input ? `${Math.round((100 * usage.cached) / usage.input)}%` : "–"],
      ["Tokens out", usage.output ? brief(usage.output) : "–"],
      ["Cost", isPriced ? dollars(usage.cost_usd) : "–"],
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

export function contextChart({ points, reported, budget }, height) {
  const title = reported ? "Context, as the provider counted it" : `Window, replayed at ${brief(budget)} tokens`;
  return points.length > 0 && chart({ title, points, measure: "tokens", format: brief, height, limit: budget });
}
