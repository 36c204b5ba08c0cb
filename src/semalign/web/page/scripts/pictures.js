// The section of results: its heading, its order, and asking for more.

import { working } from "./api.js";
import { $, button, fill, h } from "./dom.js";
import { arrange, currentPlace, focusPlace, focusResults } from "./grid.js";
import { on, retrying } from "./model/events.js";
import { library } from "./model/library.js";
import { isLoading, isOutdated, PAGE, reload, results } from "./model/results.js";
import { selectAll } from "./model/selection.js";
import { go, idOf, isSearch, NO_QUERY, search, view } from "./model/view.js";
import { counted, fileName, number, quoted } from "./words.js";

/** What the view asks for, in words. */
export function subject() {
  const names = (refs) => refs.map((ref) => fileName(idOf(ref)));
  const examples = (word, list) => list.length && `${word} ${list[1] ? counted(list.length, "picture") : list[0]}`;
  const parts = [
    view.text && quoted(view.text),
    examples("like", view.upload ? ["your picture", ...names(view.like)] : names(view.like)),
    examples("unlike", names(view.unlike)),
    view.exclude && `without ${quoted(view.exclude)}`,
  ];
  return parts.filter(Boolean).join(", ");
}

function heading() {
  const { browses, matches, count, total } = results;
  const noun = view.target ? "text" : "picture";
  if (browses) return counted(count, noun);
  if (matches === null) return `Best ${number(count)} of ${counted(total, noun)}`;
  return count ? counted(count, "likely match", "likely matches") : "No likely matches";
}

/** What stands in for the grid when there is nothing in it. */
function emptyState() {
  const { error, length } = results;
  const startOver = button("Show all pictures", () => search(NO_QUERY));
  if (error?.isFinal) return [h("span.error", {}, error.message), startOver];
  if (error) return [h("span.error", {}, error.message), button("Try again", () => reload({ inPlace: false }))];
  return length ? [] : [results.total ? "Nothing here is a likely match." : "Nothing passes these filters.", startOver];
}

function showOrder() {
  const hasEnd = results.browses || results.matches !== null;
  $("#sort").hidden = !library.columns.includes("date") || !hasEnd || !results.total;
  $("#sort option[value=relevance]").textContent = results.browses ? "Folder order" : "Best first";
  $("#sort").value = view.sort || (results.browses ? "newest" : "relevance");
}

function showMore() {
  const { browses, months, length, matches, total } = results;
  $("#more").hidden = browses || months.length > 0 || length >= total;
  $("#more span").textContent = matches > length ? `${number(length)} of ${number(matches)} likely matches` : "";
}

function show() {
  const { browses, count, length, error } = results;
  const part = count > length && `showing ${number(length)} of ${number(count)}`;
  const detail = [!browses && subject(), part].filter(Boolean).join(" · ");
  fill($("#summary"), error ? "The search failed" : heading(), detail && h("small", { dir: "auto" }, detail));
  fill($("#nothing"), emptyState());
  $("#select-all").hidden = !count;
  $("#select-all span").textContent = `Select ${number(count)}`;
  showOrder();
  showMore();
}

function showResults({ inPlace }) {
  $("#newer").hidden = true;
  $("#sheet").ariaBusy = isLoading() && !inPlace;
  if (isLoading()) {
    if (!inPlace && isSearch()) fill($("#summary"), "Searching…", h("small", { dir: "auto" }, subject()));
    return;
  }
  const hadFocus = $("#results").contains(document.activeElement);
  const focused = currentPlace();
  const place = history.state?.place;
  show();
  arrange(inPlace ? undefined : (place ?? 0));
  if (!hadFocus || inPlace) return;
  // "Not this" keeps the place, and the next result moves under the focus.
  if (place === undefined) focusResults();
  else focusPlace(Math.min(focused, results.length - 1));
}

const more = retrying(async () => {
  const asked = results;
  const first = asked.length;
  await working(asked.load(first));
  if (asked !== results || isLoading()) return;
  go({ shown: first + PAGE }, { replace: true });
  focusPlace(first);
});

$("#more button").onclick = more;
$("#newer").onclick = () => reload({ inPlace: true });
$("#select-all").onclick = selectAll;
$("#sort").onchange = ({ target }) => search({ sort: target.value });

on("results", showResults);
on("library", () => {
  $("#newer").hidden = !isOutdated;
});
on("view", () => {
  if (view.view || isLoading()) return;
  show();
  arrange();
});
