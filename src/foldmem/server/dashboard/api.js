// The server's API, the token, and what that token may do.

import { place, withNamespace } from "./address.js";
import { capitalised } from "./dom.js";

export class Refused extends Error {
  constructor(status, detail) {
    super(capitalised(detail));
    this.status = status;
  }
}

export const TOKEN_KEY = "foldmem-token";
export const token = {
  get: () => localStorage.getItem(TOKEN_KEY),
  set: (value) => localStorage.setItem(TOKEN_KEY, value),
  drop: () => localStorage.removeItem(TOKEN_KEY),
  mayReview: false, // The frame sets this before it draws a page.
};

export const get = (path, query) => request("GET", path, { query });
export const post = (path, body = {}) => request("POST", path, { body });

export async function request(method, path, { query = {}, body, bearer = token.get() } = {}) {
  const headers = { Authorization: `Bearer ${bearer}`, "Content-Type": "application/json" };
  const answer = await fetch(`v1/${path}?${withNamespace(query)}`, {
    method,
    headers,
    body: JSON.stringify(body),
  }).catch(() => Promise.reject(new Refused(0, "the server does not answer. Is foldmem serve still running?")));
  if (answer.ok) return answer.json();
  const { detail } = await answer.json().catch(() => ({ detail: `the server failed, with status ${answer.status}.` }));
  throw new Refused(answer.status, detail);
}

/** The command line with these words, for the namespace that is shown, quoted for a shell. */
export function command(...words) {
  const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return ["foldmem", ...words, `--namespace=${place().namespace ?? "NAMESPACE"}`].map(quoted).join(" ");
}
