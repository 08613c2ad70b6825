// The sessions, and one session with its events and its turns.

import { link } from "../address.js";
import { Refused, get } from "../api.js";
import { contextChart } from "../chart.js";
import { brief, counted, h, time } from "../dom.js";
import { events } from "../events.js";
import { details, empty, heading, later, sessionAbout, some } from "../parts.js";
import { outline } from "../turns.js";
import { patternOf } from "../words.js";

export const NO_SESSIONS = [
  "No sessions yet",
  "Connect your coding agents. Their history is imported, and each new turn shows here.",
  "foldmem install",
];

export default async function sessions({ session, turn, words }) {
  const [all, found] = await Promise.all([get("sessions"), turn && get(`unfold/${encodeURIComponent(turn)}`)]);
  const sought = found?.turns?.at(-1);
  const name = session ?? sought?.session;
  if (name) return one(all, name, { sought, pattern: patternOf(words) });
  if (!all.length) return [heading("Sessions"), empty(...NO_SESSIONS)];
  const turns = all.reduce((sum, each) => sum + each.turns, 0);
  return [
    heading("Sessions", counted(all.length, "session"), counted(turns, "turn")),
    h("div.list", some("sessions", all, row)),
  ];
}

function row(session) {
  return h(
    "a.row",
    { href: link("sessions", { session: session.name }) },
    h("p.line.title", { dir: "auto" }, session.title || session.name),
    details(
      time(session.last_active),
      sessionAbout(session),
      `${brief(session.tokens)} tokens`,
      h("code.id", session.name),
    ),
  );
}

async function one(all, session, view) {
  const info = all.find((each) => each.name === session);
  if (!info) throw new Refused(404, "this namespace has no such session.");
  const { sought } = view;
  const usage = get("usage", { session });
  const [whole, happened, atItsPlace] = await Promise.all([
    get("timeline", { session }),
    get("sessions/events", { session }),
    sought && get("turns", { session, after: sought.number - 1, limit: 1 }),
  ]);
  const isElsewhere = sought && atItsPlace[0]?.id !== sought.id;
  const parent = info.parent && h("a", { href: link("sessions", { session: info.parent }) }, `for ${info.parent}`);
  const about = [time(info.started), sessionAbout(info), parent, `${brief(info.tokens)} tokens`, h("code", session)];
  return [
    heading(info.title || session, ...about),
    isElsewhere && elsewhere(session, view),
    events(session, happened, usage, all),
    whole.folds.length > 0 && h("div.overview", later(usage.then((spent) => contextChart(spent, 130)))),
    info.turns
      ? outline(whole, isElsewhere ? {} : view)
      : empty("No turns yet", "This session has begun, and nothing stands in it."),
  ];
}

/** A turn that is not on the session's path. Another turn has its number there. */
function elsewhere(session, view) {
  const isRewound = view.sought.session === session;
  return h(
    "section.card",
    h("h2", isRewound ? "This turn was rewound, so the session goes on without it" : "This turn is of another session"),
    outline({ folds: [], turns: [view.sought] }, { ...view, isAway: !isRewound }),
  );
}
