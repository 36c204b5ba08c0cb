// The grid. Only the tiles near the screen exist, however many results there are.

import { $, $$, fill, h, onKeys, styled } from "./dom.js";
import { Layout } from "./layout.js";
import { retrying } from "./model/events.js";
import { isLoading, results } from "./model/results.js";
import { address, view } from "./model/view.js";
import { showScrubber } from "./scrubber.js";
import { tile } from "./tile.js";

const MARGIN = 500;
const PAUSE_MILLISECONDS = 60;
const list = $("#results");
const tiles = new Map(); // By place: {element, content}.
let layout;
let current = 0; // The place of the one tile that Tab stops at.
let pause;

const headerHeight = () => Number.parseFloat(document.documentElement.style.getPropertyValue("--header")) || 0;
const scrolledPast = () => headerHeight() - list.getBoundingClientRect().top;
const scrollToHeight = (top) => scrollTo(0, scrollY + top - scrolledPast());

/** Lay the results out anew. With a `place`, scroll there and make it the one that keys start from. */
export function arrange(place) {
  if (!list.clientWidth) return;
  $("#sheet").classList.toggle("dated", results.months.length > 1);
  layout = new Layout(list.clientWidth, results);
  list.className = results.query.target || (results.browses ? "browsing" : "ranked");
  list.style.height = `${layout.height}px`;
  styled(list, { height: `${layout.tileHeight}px`, picture: `${layout.pictureHeight}px` });
  if (place !== undefined) {
    current = Math.max(0, Math.min(place, layout.length - 1));
    if (current) scrollToHeight(layout.box(current).top);
    else scrollTo(0, 0);
  }
  draw();
}

export const focusPlace = retrying(async (place) => {
  if (place < 0 || place >= layout.length) return;
  await results.load(place);
  current = place;
  draw();
  const element = tiles.get(place)?.element;
  element?.querySelector("a")?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "nearest" });
});

/** Focus the current tile if it is in sight, or else the first that is. */
export function focusResults() {
  if (view.view || !layout?.length) return;
  const first = layout.placeAt(scrolledPast());
  const isInSight = first <= current && current < layout.placeAt(scrolledPast() + innerHeight - headerHeight());
  focusPlace(isInSight ? current : Math.min(first, layout.length - 1));
}

export const currentPlace = () => current;

function draw() {
  if (!layout || !list.clientWidth) return;
  const places = nearby();
  for (const place of tiles.keys()) if (!places.includes(place)) discard(place);
  for (const place of places) put(place);
  drawHeadings();
  showScrubber(layout, scrolledPast(), scrollToHeight);
  // A dragged scroll bar passes many pages that nobody will see.
  clearTimeout(pause);
  pause = setTimeout(comeToRest, PAUSE_MILLISECONDS);
}

function nearby() {
  const first = layout.placeAt(scrolledPast() - MARGIN);
  const end = layout.placeAt(scrolledPast() + innerHeight + MARGIN);
  const places = Array.from({ length: end - first }, (_, step) => first + step);
  if (current >= layout.length) current = 0;
  return layout.length && !places.includes(current) ? [...places, current] : places;
}

/** Note the place for Back and for a reload, and fetch what is missing near it. */
const comeToRest = retrying(async () => {
  if (view.view || isLoading()) return;
  const place = layout.placeAt(scrolledPast());
  if (place !== (history.state?.place ?? 0)) history.replaceState({ ...history.state, place }, "");
  const missing = nearby().filter((near) => !results.items[near]);
  await Promise.all(missing.map((near) => results.load(near)));
  if (missing.some((near) => results.items[near])) draw();
});

function drawHeadings() {
  const top = scrolledPast();
  const isNear = (section) => section.title && Math.abs(section.top - top) < innerHeight + MARGIN;
  const heading = (section) =>
    styled(h(section.isLine ? "h3.line" : "h3", {}, section.title), { top: `${section.top}px` });
  fill($("#headings"), layout.sections.filter(isNear).map(heading));
}

function put(place) {
  const item = results.items[place];
  const content = JSON.stringify([item, results.browses]);
  if (tiles.get(place)?.content !== content) replace(place, item, content);
  const { element } = tiles.get(place);
  const { left, top, width } = layout.box(place);
  Object.assign(element.style, { left: `${left}px`, top: `${top}px`, width: `${width}px` });
  for (const control of $$("a, button, input", element)) control.tabIndex = place === current ? 0 : -1;
  if (item) $("a", element).href = address({ item: item.id });
}

function replace(place, item, content) {
  const hadFocus = tiles.get(place)?.element.contains(document.activeElement);
  discard(place);
  const element = item ? tile(item, place) : h("li.tile", {}, h("span.thumbnail"));
  element.addEventListener("focusin", () => {
    if (current === place) return;
    current = place;
    draw();
  });
  const following = Math.min(...[...tiles.keys()].filter((other) => other > place));
  list.insertBefore(element, tiles.get(following)?.element ?? null);
  tiles.set(place, { element, content });
  if (hadFocus && place === current) $("a", element)?.focus({ preventScroll: true });
}

function discard(place) {
  const element = tiles.get(place)?.element;
  tiles.delete(place);
  element?.remove();
  element?.querySelector("img")?.removeAttribute("src"); // This cancels its download.
}

const press = (selector) => () => $(selector, tiles.get(current).element)?.click();

onKeys(list, {
  ArrowLeft: () => focusPlace(current - 1),
  ArrowRight: () => focusPlace(current + 1),
  ArrowUp: () => focusPlace(layout.neighbour(current, -1)),
  ArrowDown: () => focusPlace(layout.neighbour(current, 1)),
  x: press("input"),
  "+": press(".like"),
  "-": press(".unlike"),
});
addEventListener("scroll", draw, { passive: true });
addEventListener("resize", () => arrange());
