// The first page: what a new session would be told, what the sessions did, and the files that they worked on most.

import { link, linkTo } from "../address.js";
import { get } from "../api.js";
import { counted, dollars, fill, h, time } from "../dom.js";
import { badge, details, empty, heading, some, stored } from "../parts.js";
import { NO_SESSIONS } from "./sessions.js";

const MOST = 1000;
const AT_ONCE = 15;
const ENDINGS = {
  committed: ["committed", "good"],
  answered: ["answered"],
  asked: ["ended on a question", "wary"],
  failing: ["left a check failing", "bad"],
  interrupted: ["interrupted", "wary"],
  unanswered: ["stopped mid-task", "wary"],
};

export default async function project({ file, namespace }) {
  if (file) return changers(file);
  const [{ brief, files }, entries] = await Promise.all([get("overview"), get("sessions/timeline", { limit: MOST })]);
  if (!entries.length && !brief.text) return [heading(namespace), empty(...NO_SESSIONS)];
  const count = entries.length < MOST ? counted(entries.length, "session") : `The last ${counted(MOST, "session")}`;
  return [
    heading(namespace, count, entries.length > 0 && h("span", "last active ", time(entries[0].last_active))),
    h(
      "section.card.brief",
      h("h2", "What a new session would be told now"),
      brief.text
        ? h("div.scrolling", { tabindex: 0, role: "group", "aria-label": "The brief" }, stored(linked(brief.text)))
        : h("p.quiet", "Nothing yet."),
      details(counted(brief.tokens, "token")),
    ),
    h(
      "div.columns",
      entries.length > 0 && h("section.stack", h("h2", "Sessions"), h("div.list", timeline(entries))),
      files.length > 0 &&
        h("section.stack", h("h2", "Files most worked on"), h("div.list", some("files", files, fileRow, AT_ONCE))),
    ),
  ];
}

/** The brief's lines without its frames' closing tags, and with a link on each id. */
function linked(text) {
  const plain = text.replace(/^<\/foldmem-\w+>$/gm, "").replace(/^<foldmem-\w+ (.*)>$/gm, "$1");
  const parts = plain.trim().split(/\b((?:turn|fold|note|fact)_[0-9a-f]{16,})/);
  return parts.map((part, index) => (index % 2 ? h("a", { href: linkTo(part) }, part) : part));
}

/** A cost takes reading the whole session, so those of the rows that are shown are fetched after them. */
function timeline(entries) {
  const costs = new Map(entries.map(({ session }) => [session, h("span.cost")]));
  const price = async (shown) => {
    const names = shown.map(({ session }) => session);
    const amounts = await get("sessions/costs", { session: names });
    names.forEach((name, index) => fill(costs.get(name), amounts[index] !== null && dollars(amounts[index])));
  };
  const row = (entry) =>
    h(
      "a.row",
      { href: link("sessions", { session: entry.session }) },
      h("p.line.title", { dir: "auto" }, entry.title || entry.session),
      details(
        time(entry.at),
        entry.host && badge(entry.host),
        entry.branch && `on ${entry.branch}`,
        entry.ending in ENDINGS && badge(...ENDINGS[entry.ending]),
        entry.files.length > 0 && counted(entry.files.length, "file"),
        entry.commits.length > 0 && counted(entry.commits.length, "commit"),
        costs.get(entry.session),
      ),
    );
  return some("sessions", entries, row, AT_ONCE, price);
}

function fileRow({ path, sessions, edits }) {
  const cut = path.lastIndexOf("/") + 1;
  return h(
    "a.row",
    { href: link("project", { file: path }), title: path },
    h("p.line.title", path.slice(cut)),
    cut > 0 && h("p.line.files", path.slice(0, cut)),
    details(counted(sessions, "session"), counted(edits, "edit")),
  );
}

async function changers(file) {
  const entries = await get("blame", { target: file, limit: MOST });
  const row = (entry) =>
    h(
      "a.row",
      { href: link("sessions", { session: entry.session, turn: entry.turn }) },
      h("p.line.title", { dir: "auto" }, entry.title || entry.session),
      entry.request && h("p.line", { dir: "auto" }, `Asked: ${entry.request}`),
      details(
        time(entry.at),
        entry.branch && `on ${entry.branch}`,
        counted(entry.edits, "edit"),
        entry.rewound && badge("rewound", "wary"),
        entry.commit && h("code", entry.commit),
      ),
    );
  return [
    heading(file, `changed by ${counted(entries.length, "session")}`, "the latest first"),
    entries.length
      ? h("div.list", some("sessions", entries, row))
      : empty("No session changed it", "Only the edits that an agent made are known."),
  ];
}
