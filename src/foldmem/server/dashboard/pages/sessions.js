// The sessions, and one session's timeline.

import { Refused, get, link } from "../api.js";
import { brief, counted, h, time } from "../dom.js";
import { details, empty, heading, later, sessionAbout, some } from "../parts.js";
import { outline } from "../turns.js";
import { contextChart } from "./budget.js";

export const NO_SESSIONS = [
  "No sessions yet",
  "Connect your coding agents. Their history is imported, and each new turn shows here.",
  "foldmem install",
];

export default async function sessions({ session, turn }) {
  const all = await get("sessions");
  if (session)
    return timeline(
      all.find((each) => each.name === session),
      turn,
    );
  const turns = all.reduce((sum, each) => sum + each.turns, 0);
  return all.length
    ? [heading("Sessions", counted(all.length, "session"), counted(turns, "turn")), h("div.list", some(all, row))]
    : [heading("Sessions"), empty(...NO_SESSIONS)];
}

function row(session) {
  return h(
    "a.row",
    { href: link("sessions", { session: session.name }) },
    h("p.line.title", { dir: "auto" }, session.title || session.name),
    details(time(session.last_active), sessionAbout(session), `${brief(session.tokens)} tokens`, h("code.id", session.name)),
  );
}

async function timeline(info, turn) {
  if (!info) throw new Refused(404, "this namespace has no such session.");
  const session = info.name;
  const [whole, sought] = await Promise.all([
    get("timeline", { session }),
    turn && get(`unfold/${encodeURIComponent(turn)}`),
  ]);
  const top = heading(info.title || session, sessionAbout(info), `${brief(info.tokens)} tokens`, h("code", session));
  if (!info.turns) return [top, empty("No turns yet", "This session has begun, and nothing has been said in it.")];
  const context = get("usage", { session }).then((usage) => contextChart(usage, 130));
  return [top, whole.folds.length > 0 && h("div.overview", later(context)), outline(whole, sought?.turns?.[0].number)];
}
