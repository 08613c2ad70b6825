// Marking a query's words in a text.

import { h } from "./dom.js";

const COMMON = /^(and|are|did|does|for|from|has|have|how|not|that|the|this|was|were|wh(at|en|ere|ich|o|y)|with|you)$/i;
const ENDING = /(?<=[a-z]{4})(ing|ies|ied|ed|es|s|y)$/i; // Search finds "retries" for "retry", so both are marked.
const NEAR = 300; // Marks within so many characters of each other are one passage.

/** A pattern whose one group matches any of the words, or null if the query has none that are worth marking. */
export function patternOf(query = "") {
  const words = (query.match(/[\p{L}\p{N}_]{3,}|\p{Lo}+/gu) ?? []).filter((word) => !COMMON.test(word));
  const stems = words.map((word) => word.replace(ENDING, "") + (ENDING.test(word) ? "[a-z]*" : ""));
  return words.length ? new RegExp(`(?<![a-z])(${stems.join("|")})`, "iu") : null;
}

/** The text with each match marked. A mark's `data-near` counts the different words in the passage that it starts. */
export function marked(text, pattern) {
  if (!pattern) return text;
  const matches = [...text.matchAll(new RegExp(pattern, "giu"))];
  const parts = [];
  let position = 0;
  for (const [number, match] of matches.entries()) {
    const near = matches.slice(number, number + 20).filter((other) => other.index < match.index + NEAR);
    const words = new Set(near.map(([word]) => word.toLowerCase()));
    parts.push(text.slice(position, match.index), h("mark", { "data-near": words.size }, match[0]));
    position = match.index + match[0].length;
  }
  return [...parts, text.slice(position)];
}

/** The first of an element's marks that has the most words near it. */
export function bestMark(element) {
  return [...element.querySelectorAll("mark")].toSorted((a, b) => b.dataset.near - a.dataset.near)[0];
}
