// Buttons that change memory, and their dialogs. For a token that may not review, each gives the command instead.

import { redraw } from "./address.js";
import { command, post, token } from "./api.js";
import { counted, fill, h, say } from "./dom.js";
import { details, failure, later, stored } from "./parts.js";

/** `words` are the command's. `act` does the same here. */
export function action(label, words, act) {
  const instead = () =>
    dialog(label, h("p", "This needs a token with the scope review. Or run:"), h("code.command", command(...words)));
  const onclick = (event) => {
    event.preventDefault(); // It may be inside a fold's summary.
    if (token.mayReview) act();
    else instead();
  };
  return h("button.plain", { onclick }, label);
}

/** An action that is one request, and can be taken back. */
export const switching = (label, words, path, off, done) =>
  action(label, off ? [...words, "--off"] : words, async () => {
    try {
      await post(path, { off });
      changed(done);
    } catch (error) {
      dialog(label, failure(error));
    }
  });

/** A dialog whose button makes a change. `change` returns what to say once it is made. */
export function confirming(title, content, label, change) {
  const problem = h("div.later");
  const button = h("button.main", label);
  const onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      const done = await change();
      box.close();
      changed(done);
    } catch (error) {
      button.disabled = false;
      fill(problem, failure(error));
    }
  };
  const box = opened(
    title,
    h("form.stack", { onsubmit }, content, problem, h("div.filters", button, cancel("Cancel"))),
  );
  return box;
}

/** `what` is `{handle}` or `{matching}`. */
export function erasing(label, what) {
  const words = ["erase", what.handle ?? `--matching=${what.matching}`];
  return action(label, words, async () => {
    const preview = post("erase/preview", what);
    const waiting = dialog("Erase for good", later(preview.then(() => "")));
    const found = await preview.catch(() => null); // The dialog shows why it failed.
    if (!found || !waiting.open) return;
    waiting.close();
    const { turns, others, copies } = found.removed;
    if (!turns.length && !others.length) return dialog("Nothing to erase", h("p", "Nothing here holds that text."));
    const box = confirming("Erase for good", whatGoes(found), "Erase", async () => {
      await post("erase", what);
      return copies.length ? "Erased here. The copies that were listed remain." : "Erased.";
    });
    box.classList.add("grave");
    box.querySelector(".cancel").focus(); // A stray Enter must not erase.
  });
}

function whatGoes({ removed: { turns, others, spared, copies }, excerpts }) {
  const piece = (name) => h("div.row", excerpts[name] && stored(excerpts[name]), details(h("code", name)));
  const shown = turns.filter((id) => id in excerpts);
  return [
    h("p", `${counted(turns.length, "whole turn")} and ${counted(others.length, "other record")} will go.`),
    h(
      "div.list.scrolling",
      { tabindex: 0, role: "group", "aria-label": "What will go" },
      [...shown, ...others].map(piece),
      turns.length > shown.length && h("p.row.quiet", `And ${counted(turns.length - shown.length, "more turn")}.`),
    ),
    spared > 0 && h("p", `${counted(spared, "turn")} will stay, since another session shares them.`),
    copies.length > 0 && [
      h("h3", "Out of reach, and may still hold the text"),
      h(
        "ul.scrolling",
        { tabindex: 0, "aria-label": "Copies" },
        copies.map((copy) => h("li", copy)),
      ),
    ],
  ];
}

function changed(done) {
  say(done);
  redraw();
}

const dialog = (title, ...content) => opened(title, h("div.stack", content, cancel("Close")));
const cancel = (label) =>
  h("button.cancel", { type: "button", onclick: (event) => event.target.closest("dialog").close() }, label);

function opened(title, content) {
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() }, h("h2", title), content);
  document.body.append(box);
  box.showModal();
  return box;
}
