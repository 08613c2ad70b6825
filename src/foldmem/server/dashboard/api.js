// The server's API, and the address bar, which holds all of the dashboard's state but the token.

import { capitalised } from "./dom.js";

export class Refused extends Error {
  constructor(status, detail) {
    super(capitalised(detail));
    this.status = status;
  }
}

export const token = {
  get: () => localStorage.getItem("foldmem-token"),
  set: (value) => localStorage.setItem("foldmem-token", value),
  drop: () => localStorage.removeItem("foldmem-token"),
};

export function place() {
  const [page, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  return { page, ...Object.fromEntries(new URLSearchParams(query)) };
}

export const link = (page, query = {}) => `#/${page}?${withNamespace(query)}`;
export const get = (path, query) => request("GET", path, { query });
export const post = (path, body) => request("POST", path, { body });

export async function request(method, path, { query = {}, body, bearer = token.get() }) {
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

function withNamespace(query) {
  return new URLSearchParams(Object.entries({ namespace: place().namespace, ...query }).filter(([, value]) => value));
}
