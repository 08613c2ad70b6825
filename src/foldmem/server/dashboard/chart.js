// A measure over a session's turns. The pointer or the arrow keys pick a point, which is read out above it.

import { brief, figure, fill, h, moment } from "./dom.js";

const LEFT = 52;
const RIGHT = 10;
const TOP = 16;
const BOTTOM = 22;

/** The chart of a session's context, from what the route `usage` gives. */
export function contextChart({ points, reported, budget }, height) {
  const title = reported ? "Context, as the provider counted it" : `Window, replayed at ${brief(budget)} tokens`;
  return points.length > 0 && chart({ title, points, measure: "tokens", format: brief, height, limit: budget });
}

/** `limit`, if given, is drawn as the budget unless it dwarfs the values. */
export function chart({ title, points, measure, format, height, limit }) {
  const caption = h("span", { "aria-live": "polite" });
  const box = h("div.plot", { tabindex: 0, role: "img", "aria-label": `${title}. The arrow keys read it out.` });
  const [first, last] = [points[0].number, points.at(-1).number];
  const peak = Math.max(...points.map((point) => point[measure]));
  const showsLimit = limit > 0 && limit < peak * 5;
  const ticks = ticksTo(Math.max(peak, showsLimit ? limit : 0));
  const x = (number) => LEFT + ((box.clientWidth - LEFT - RIGHT) * (number - first)) / (last - first || 1);
  const y = (value) => TOP + (height - TOP - BOTTOM) * (1 - value / ticks.at(-1));
  const across = (kind, value) =>
    h(`line.${kind}`, { x1: x(first), x2: box.clientWidth - RIGHT, y1: y(value), y2: y(value) });
  const dot = h("circle", { r: 4 });
  let picked = points.length - 1;

  function pick(index) {
    picked = Math.max(0, Math.min(points.length - 1, index));
    const point = points[picked];
    dot.setAttribute("cx", x(point.number));
    dot.setAttribute("cy", y(point[measure]));
    fill(caption, h("b", format(point[measure])), ` at turn ${figure(point.number)}, ${moment(point.at)}`);
  }

  function draw() {
    const trace = points.map((point) => `${x(point.number)},${y(point[measure])}`).join("L");
    const drawing = h(
      "svg",
      { width: "100%", height },
      ticks.map((tick) => [across("grid", tick), h("text.end", { x: LEFT - 8, y: y(tick) + 4 }, format(tick))]),
      h("path.area", { d: `M${x(first)},${y(0)}L${trace}V${y(0)}Z` }),
      h("path.trace", { d: `M${trace}` }),
      showsLimit && [
        across("limit", limit),
        h("text.limit", { x: LEFT + 4, y: y(limit) - 5 }, `budget ${format(limit)}`),
      ],
      h("text", { x: LEFT, y: height - 4 }, `turn ${figure(first)}`),
      last > first && h("text.end", { x: x(last), y: height - 4 }, `turn ${figure(last)}`),
      dot,
    );
    fill(box, drawing);
    pick(picked);
  }

  box.addEventListener("pointermove", (event) => {
    const distances = points.map((point) => Math.abs(x(point.number) - event.clientX + box.getBoundingClientRect().x));
    pick(distances.indexOf(Math.min(...distances)));
  });
  box.addEventListener("keydown", (event) => {
    const index = { ArrowLeft: picked - 1, ArrowRight: picked + 1, Home: 0, End: Infinity }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    pick(index);
  });
  draw();
  new ResizeObserver(draw).observe(box);
  return h(`figure.${measure}`, h("figcaption", h("h2", title), caption), box);
}

/** Round values from 0, up to the first that is not below `most`. */
function ticksTo(most) {
  const unit = 10 ** Math.floor(Math.log10((most || 1) / 4));
  const step = [1, 2, 5, 10].map((times) => times * unit).find((each) => each * 4 >= (most || 1));
  return Array.from({ length: Math.ceil((most || 1) / step) + 1 }, (_, index) => index * step);
}
