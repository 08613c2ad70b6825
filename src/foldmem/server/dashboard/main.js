// The frame around the pages: signing in and out, the namespace, the theme, and drawing what the address names.

import { go, kept, link, place } from "./address.js";
import { TOKEN_KEY, get, post, request, token } from "./api.js";
import { brief, capitalised, fill, h } from "./dom.js";
import budget from "./pages/budget.js";
import facts from "./pages/facts.js";
import notes from "./pages/notes.js";
import project from "./pages/project.js";
import search from "./pages/search.js";
import sessions from "./pages/sessions.js";
import signIn from "./pages/sign-in.js";
import skills from "./pages/skills.js";
import tickets from "./pages/tickets.js";
import { allLoaded, empty, failure, heading } from "./parts.js";
import { bestMark } from "./words.js";

const PAGES = { project, sessions, search, budget, notes, facts, tickets, skills };
const COUNTS = { sessions: "sessions", notes: "notes", tickets: "waiting_tickets" };
const SCROLL_PAUSE = 150; // In milliseconds. Browsers limit how often the history may be written.
const [main, nav, namespaces, theme] = ["main", "nav", "#namespace", "#theme"].map((each) =>
  document.querySelector(each),
);
let latest;
let isSettled = false; // Until a page has loaded, its scrolling is ours and not the reader's.
let scrollTimer;

async function draw() {
  const own = (latest = {});
  isSettled = false;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  main.setAttribute("aria-busy", "true");
  const content = await page().catch(trouble);
  if (own !== latest) return; // The reader has moved on.
  const focused = main.contains(document.activeElement) && document.activeElement.id;
  document.body.classList.toggle("is-signed-in", Boolean(token.get()));
  fill(main, content).removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1")?.textContent ?? "Trouble"} · foldmem`;
  scrollTo(0, kept.get("scroll") ?? 0);
  if (document.activeElement !== namespaces)
    (document.getElementById(focused) ?? main.querySelector(".first") ?? main).focus({ preventScroll: true });

  await allLoaded();
  if (own !== latest) return;
  findPlace();
  isSettled = true;
}

/** Go back to where the reader was, or else to what the address seeks. */
function findPlace() {
  const sought = main.querySelector(".sought");
  if (kept.get("scroll") !== undefined) return scrollTo(0, kept.get("scroll"));
  if (!sought) return;
  sought.tabIndex = -1;
  sought.focus({ preventScroll: true });
  const mark = bestMark(sought);
  (mark ?? sought).scrollIntoView({ block: mark ? "center" : "start" });
}

function keepPlace() {
  if (isSettled) kept.set("scroll", scrollY);
}

async function page() {
  await followLink();
  if (!token.get()) return signedOut(null);
  const [grant, names] = await Promise.all([get("token"), get("namespaces")]);
  token.mayReview = grant.scopes.includes("review");
  if (!names.length)
    return [heading("Welcome"), empty("This store is empty", "Connect your coding agents:", "foldmem install")];

  const { page: asked, namespace = names[0], ...query } = place();
  const name = Object.hasOwn(PAGES, asked) ? asked : "project";
  const options = names.map((each) => h("option", { value: each, selected: each === namespace }, each));
  if (!names.includes(namespace)) {
    fill(namespaces, h("option", { disabled: true, selected: true }, "Choose one"), options);
    fill(nav);
    const why = "It holds nothing yet, or this token is not for it. Choose another under Namespace.";
    return [heading(namespace), empty("This namespace cannot be shown", why)];
  }
  history.replaceState(history.state, "", link(name, { ...query, namespace }));
  fill(namespaces, options);
  fill(
    nav,
    Object.keys(PAGES).map((each) => entry(each, each === name)),
  );
  const [{ counts }, content] = await Promise.all([get("status"), PAGES[name]({ ...query, namespace }, { recount })]);
  for (const [each, key] of Object.entries(COUNTS)) recount(each, counts[key]);
  return content;
}

/** The link from `foldmem serve` holds a token that is good for one exchange. */
async function followLink() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("sign-in")) return;
  history.replaceState(null, "", link("project", { namespace: given.get("namespace") }));
  try {
    token.set((await request("POST", "sign-in", { bearer: given.get("sign-in") })).token);
  } catch (error) {
    if (token.get()) return; // It was opened twice.
    if (error.status === 401) error.message = "This link has been used, or has expired.";
    throw error;
  }
}

function signedOut(error) {
  fill(nav);
  fill(namespaces);
  return signIn(error);
}

async function signOut() {
  const problem = await post("sign-out").then(
    () => null,
    (error) => error,
  );
  token.drop();
  await draw();
  if (problem && problem.status !== 401)
    main.prepend(failure(new Error(`Signed out here, but the token was not revoked. ${problem.message}`)));
}

function trouble(error) {
  if (error.status === 401) token.drop();
  return token.get() ? [failure(error), h("button", { onclick: draw }, "Try again")] : signedOut(error);
}

function entry(name, isCurrent) {
  const attributes = { href: link(name), "aria-current": isCurrent && "page", "data-page": name };
  return h("a", attributes, capitalised(name), h("span"));
}

function recount(name, count) {
  const figure = nav.querySelector(`[data-page="${name}"] > span`);
  if (figure) fill(figure, count > 0 && h(name === "tickets" ? "span.badge.wary" : "span.quiet", brief(count)));
}

function paint() {
  document.documentElement.style.colorScheme = theme.value;
  localStorage.setItem("foldmem-theme", theme.value);
}

theme.value = localStorage.getItem("foldmem-theme") ?? theme.value;
theme.addEventListener("change", paint);
namespaces.addEventListener("change", () => go(link(place().page, { namespace: namespaces.value })));
document.getElementById("skip").addEventListener("click", () => main.focus());
document.getElementById("sign-out").addEventListener("click", signOut);
addEventListener("storage", (event) => [TOKEN_KEY, null].includes(event.key) && draw()); // Another tab signed in or out.
addEventListener("click", (event) => {
  keepPlace();
  if (event.target.closest("a")?.hash !== location.hash) return;
  kept.set("scroll", undefined);
  draw();
});
addEventListener("scroll", () => {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(keepPlace, SCROLL_PAUSE);
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea")) return;
  event.preventDefault();
  if (place().page === "search") document.getElementById("query")?.focus();
  else go(link("search"));
});
addEventListener("hashchange", draw);
history.scrollRestoration = "manual";
paint();
draw();
