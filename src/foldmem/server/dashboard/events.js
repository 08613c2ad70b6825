// What happened to a session beside its turns. Each entry links to its place.

import { link, linkTo } from "./address.js";
import { brief, counted, dollars, figure, h, time } from "./dom.js";
import { badge, details, later, opening, some } from "./parts.js";
import { clipped } from "./turns.js";

/** `usage` is a promise, and `sessions` are all of the namespace's. */
export function events(session, { injections, cuts, calls, sub_agents }, usage, sessions) {
  const at = (turn) => link("sessions", { session, turn });
  const child = (name) => sessions.find((each) => each.name === name);
  const group = (title, items, show) =>
    items.length > 0 &&
    opening(".fold.events", title, [h("b", title), h("span.quiet", figure(items.length))], async () =>
      h("div.list", some(title, items, show, 20)),
    );
  return h(
    "div.outline",
    later(usage.then((spent) => cost(session, spent))),
    group("Injected", injections, ({ injection, turn }) => injected(injection, turn && at(turn))),
    group("Folded", cuts, (each) => h("a.row", { href: at(each.turn) }, cut(each), details(time(each.at)))),
    group("Failed or refused", calls, (call) => h("a.row", { href: at(call.turn) }, badCall(call))),
    group("Sub-agents", sub_agents.map(child).filter(Boolean), subAgent),
  );
}

function cost(session, { cost_usd, input, output }) {
  const tokens = input > 0 && `${brief(input)} tokens in, ${brief(output)} out`;
  const label = cost_usd === null ? "No cost is known" : `Cost ${dollars(cost_usd)}`;
  return details(h("a", { href: link("budget", { session }) }, label), tokens);
}

function injected({ kind, at, turn, reasons, text }, href) {
  const why = ([id, reason]) => {
    const target = kind === "skills" ? link("skills", { skill: id }) : linkTo(id);
    return h("li", target ? h("a", { href: target }, id) : h("code", id), ` ${reason}`);
  };
  return h(
    "div.row.injected",
    details(badge(kind), time(at), href && h("a", { href }, turn ? `after turn ${figure(turn)}` : "at the start")),
    text ? clipped(text) : h("p.quiet", "Its text was dropped at an erasure."),
    h("ul.quiet", Object.entries(reasons).map(why)),
  );
}

function cut({ by, number, budget }) {
  const turn = `turn ${figure(number)}`;
  if (by === "compaction") return h("p", `The host replaced all before ${turn} with a summary`);
  if (by === "host") return h("p", `Folded inside the host, up to ${turn}`);
  return h("p", `A fold ends at ${turn}, in the window of ${brief(budget)} tokens`);
}

function badCall({ at, tool, outcome, command, error }) {
  return [
    details(badge(outcome, outcome === "failed" ? "bad" : "wary"), h("b", tool), time(at)),
    command && h("p.line.files", command.replaceAll("\n", " ")),
    error && h("p.line", { dir: "auto" }, error),
  ];
}

function subAgent({ name, title, started, turns }) {
  return h(
    "a.row",
    { href: link("sessions", { session: name }) },
    h("p.line.title", { dir: "auto" }, title || name),
    details(time(started), counted(turns, "turn")),
  );
}
