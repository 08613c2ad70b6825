// What worked before, how it has fared since, and where it was learned.

import { switching } from "../actions.js";
import { get } from "../api.js";
import { counted, h, time } from "../dom.js";
import { badge, details, empty, heading, later, opening, some, stored } from "../parts.js";
import { outline } from "../turns.js";

export default async function skills({ skill: sought }) {
  const all = await get("skills", { retired: true });
  if (!all.length) {
    const why =
      "A skill is a way of doing something that worked, kept for the next such task. Find them in your sessions:";
    return [heading("Skills"), empty("No skills yet", why, "foldmem skills learn")];
  }
  const [used, retired] = [all.filter((skill) => !skill.retired), all.filter((skill) => skill.retired)];
  return [
    heading("Skills", `${counted(used.length, "skill")} in use`, retired.length > 0 && `${retired.length} retired`),
    h(
      "div.stack",
      some("skills", [...used.toReversed(), ...retired], (skill) => card(skill, skill.id === sought), 200),
    ),
  ];
}

function card({ id, text, at, trust, evidence, uses, successes, failures, retired }, isSought) {
  const [when, ...steps] = text.split("\n");
  const handles = evidence.filter((each) => /^(turn|fold)_[0-9a-f]+$/.test(each));
  const sources = async () =>
    handles.map((handle) => later(get(`unfold/${handle}`).then((found) => outline(found, { isAway: true }))));
  return h(
    `article.card.skill${isSought ? ".sought" : ""}`,
    h("h2", { dir: "auto" }, when),
    stored(steps.join("\n")),
    details(
      retired ? badge(`retired: ${retired}`, "bad") : badge(trust),
      uses ? `given to ${counted(uses, "task")}: ${successes} succeeded, ${failures} failed` : "not used yet",
      time(at),
      h("code.id", id),
    ),
    handles.length > 0 && opening(".sources", id, "Where it was learned", sources),
    retired
      ? switching("Use it again", ["skills", "retire", id], `skills/${id}/retire`, true, "It is in use again.")
      : switching("Retire", ["skills", "retire", id], `skills/${id}/retire`, false, "Retired."),
  );
}
