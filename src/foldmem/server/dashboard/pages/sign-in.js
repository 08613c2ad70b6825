// For whoever has no token, or one that has ended.

import { redraw } from "../address.js";
import { command, token } from "../api.js";
import { h } from "../dom.js";
import { failure, heading } from "../parts.js";

export default function signIn(error) {
  const field = h("input.first", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "\\s*[\\w.\\-]+\\s*",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    token.set(field.value.trim());
    redraw();
  };
  return h(
    "div.card.sign-in",
    heading("Sign in"),
    error && failure(error),
    h(
      "p",
      "Open the link that ",
      h("code", "foldmem serve"),
      " printed, or paste a token. The server's owner makes one with:",
    ),
    h("code.command", command("token", "create", "NAME", "--scopes", "read,review")),
    h("form.filters", { onsubmit }, h("label.wide", "Token", field), h("button.main", "Sign in")),
  );
}
