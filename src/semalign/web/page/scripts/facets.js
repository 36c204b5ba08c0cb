// Each column's values as filters, with their counts for the present search.

import { latest } from "./api.js";
import { $, fill, h, refill, styled } from "./dom.js";
import { on, retrying } from "./model/events.js";
import { library } from "./model/library.js";
import { isLoading, results } from "./model/results.js";
import { parseFilter, search, view } from "./model/view.js";
import { columnTitle, dateTitle, number } from "./words.js";

const FEW = 5;
const MANY = 200;
const ALL_DATES = 1000;
const OPEN_AT_FIRST = ["source", "kind", "city", "people", "label", "folder"];
const KINDS = { picture: "Pictures", video: "Videos" };
let facets = new Map();

/** On a phone the filters are a drawer, which would hide what was chosen. */
export const closeDrawer = () => $("#drawer").togglePopover(false);

/** Folders and dates are trees, in which a value goes by its last part. */
function shownAs(column, value) {
  if (column === "folder") return { name: value.split("/").at(-1), depth: value.split("/").length - 1 };
  if (column === "date") return { name: dateTitle(value, { withYear: false }), depth: value.split("-").length - 1 };
  return { name: (column === "kind" && KINDS[value]) || value, depth: 0 };
}

function row(column, { value, count, filter }) {
  const isOfColumn = (other) => parseFilter(other).column === column && parseFilter(other).sign === "=";
  const isChosen = view.where.some((other) => isOfColumn(other) && parseFilter(other).value === value);
  const { name, depth } = shownAs(column, value);
  const button = h(
    "button",
    { type: "button", title: value, ariaPressed: isChosen },
    h(value ? "span" : "em", { dir: "auto" }, name || "None"),
    h("small", {}, number(count)),
  );
  // A column has one value at a time.
  button.onclick = () => {
    const others = view.where.filter((other) => !isOfColumn(other));
    search({ where: isChosen ? others : [...others, filter] });
    closeDrawer();
  };
  return h("li", {}, styled(button, { depth }));
}

function facet(column) {
  const title = columnTitle(column);
  const list = h("ul");
  const more = h("button.link", { type: "button", hidden: true }, "More");
  const finder = h("input", { type: "search", ariaLabel: `Find in ${title}`, placeholder: "Find", hidden: true });
  const open = OPEN_AT_FIRST.includes(column) || view.where.some((filter) => parseFilter(filter).column === column);
  const element = h("details", { open }, h("summary", {}, title), finder, list, more);
  const ask = latest();

  const count = retrying(async () => {
    if (!element.open || isLoading() || results.error) return;
    const isLong = !finder.hidden || column === "folder";
    const k = column === "date" ? ALL_DATES : isLong ? MANY : FEW;
    const answer = await ask("counts", { ...results.parameters, column, k, part: finder.value });
    refill(
      list,
      answer.values.map((value) => row(column, value)),
    );
    more.hidden = !answer.more || !finder.hidden;
  });
  element.ontoggle = count;
  finder.oninput = count;
  more.onclick = () => {
    finder.hidden = false;
    finder.focus();
    count();
  };
  return { element, count };
}

function showColumns() {
  if (String([...facets.keys()]) === String(library.columns)) return;
  facets = new Map(library.columns.map((column) => [column, facets.get(column) ?? facet(column)]));
  fill(
    $("#facets"),
    [...facets.values()].map(({ element }) => element),
  );
}

on("library", showColumns);
on("results", () => {
  for (const { count } of facets.values()) count();
});
$("#close-drawer").onclick = closeDrawer;
