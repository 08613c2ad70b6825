// Making elements. A string only ever becomes a text node, and the server's policy forbids any other way.

const DAY = 24 * 60 * 60 * 1000;
const SVG = new Set(["svg", "g", "path", "line", "circle", "text"]);

/** `h("p.quiet", {title}, "text", child)`. Attributes are optional. A false or empty child is left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name.slice("on".length), value);
    else if (value !== false && value != null) made.setAttribute(name, value === true ? "" : value);
  }
  return fill(made, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const figure = (number) => number.toLocaleString("en");
export const brief = (number) => number.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const dollars = (amount) =>
  `$${amount > 0 && amount < 0.1 ? amount.toLocaleString("en", { maximumSignificantDigits: 2 }) : amount.toFixed(2)}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (clause) => `${capitalised(clause)}.`;

/** A time where the reader is. What was given as a bare date is stored as midnight in UTC, and stays that date. */
export function moment(at) {
  const date = new Date(at);
  const style = date % DAY === 0 ? { timeZone: "UTC" } : { timeStyle: "short" };
  return date.toLocaleString(undefined, { dateStyle: "medium", ...style });
}

export const time = (at) => h("time", { datetime: at, title: at }, moment(at));

/** Tell of something that happened, to screen readers too. */
export function say(text) {
  fill(document.getElementById("said"), h("span", text));
}
