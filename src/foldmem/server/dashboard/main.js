// The frame around the pages: signing in, the namespace, the theme, and drawing what the address names.

import { get, link, place, request, token } from "./api.js";
import { brief, capitalised, fill, h } from "./dom.js";
import budget from "./pages/budget.js";
import facts from "./pages/facts.js";
import notes from "./pages/notes.js";
import search from "./pages/search.js";
import sessions from "./pages/sessions.js";
import signIn from "./pages/sign-in.js";
import skills from "./pages/skills.js";
import tickets from "./pages/tickets.js";
import { empty, failure, heading } from "./parts.js";

const PAGES = { sessions, search, budget, notes, facts, tickets, skills };
const COUNTS = { sessions: "sessions", notes: "notes", tickets: "waiting_tickets" };
const [main, nav, namespaces, theme] = ["main", "nav", "#namespace", "#theme"].map((each) =>
  document.querySelector(each),
);
let latest;

async function draw() {
  const own = (latest = {});
  main.setAttribute("aria-busy", "true");
  const content = await page().catch(trouble);
  if (own !== latest) return; // The reader has moved on.
  const focused = main.contains(document.activeElement) && document.activeElement.id;
  document.body.classList.toggle("is-signed-in", Boolean(token.get()));
  fill(main, content).removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1")?.textContent ?? "Trouble"} · foldmem`;
  scrollTo(0, 0);
  if (document.activeElement === namespaces) return;
  (document.getElementById(focused) ?? main.querySelector(".first") ?? main).focus({ preventScroll: true });
}

async function page() {
  await followLink();
  if (!token.get()) return signIn(null, draw);
  const [grant, names] = await Promise.all([get("token"), get("namespaces")]);
  const namespace = names.includes(place().namespace) ? place().namespace : names[0];
  if (!namespace)
    return [heading("Welcome"), empty("This store is empty", "Connect your coding agents:", "foldmem install")];
  const { page: asked, ...query } = namespace === place().namespace ? place() : { page: place().page };
  const name = Object.hasOwn(PAGES, asked) ? asked : "sessions";
  history.replaceState(null, "", link(name, { ...query, namespace }));
  fill(
    namespaces,
    names.map((each) => h("option", { value: each, selected: each === namespace }, each)),
  );
  const { counts } = await get("status");
  fill(
    nav,
    Object.keys(PAGES).map((each) => entry(each, each === name, counts[COUNTS[each]])),
  );
  return PAGES[name](query, { grant, redraw: draw });
}

/** The link from `foldmem serve` holds a token that is good for one exchange. */
async function followLink() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("sign-in")) return;
  history.replaceState(null, "", link("sessions", { namespace: given.get("namespace") }));
  try {
    token.set((await request("POST", "sign-in", { bearer: given.get("sign-in") })).token);
  } catch (error) {
    if (token.get()) return; // It was opened twice.
    if (error.status === 401) error.message = "This link has been used, or has expired.";
    throw error;
  }
}

function trouble(error) {
  if (error.status === 401) token.drop();
  return token.get() ? [failure(error), h("button", { onclick: draw }, "Try again")] : signIn(error, draw);
}

function entry(name, isCurrent, count) {
  const figure = count > 0 && h(name === "tickets" ? "span.badge.wary" : "span.quiet", brief(count));
  return h("a", { href: link(name), "aria-current": isCurrent && "page" }, capitalised(name), figure);
}

function paint() {
  document.documentElement.style.colorScheme = theme.value;
  localStorage.setItem("foldmem-theme", theme.value);
}

theme.value = localStorage.getItem("foldmem-theme") ?? theme.value;
theme.addEventListener("change", paint);
namespaces.addEventListener("change", () => (location.hash = link(place().page, { namespace: namespaces.value })));
document.getElementById("skip").addEventListener("click", () => main.focus());
document.getElementById("sign-out").addEventListener("click", () => {
  token.drop();
  draw();
});
nav.addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && draw());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
  event.preventDefault();
  if (place().page === "search") document.getElementById("query")?.focus();
  else location.hash = link("search");
});
addEventListener("hashchange", draw);
paint();
draw();
