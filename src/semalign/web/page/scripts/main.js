// Starting the page, and what all its sections share: the links between them, Undo and the title.
//
// model/ holds the view, its results, the selection and the history. Every other module draws a
// part of the page from that model, and changes the model when the user acts.

import { $, $$, fill, h, icon, inPage, isTyping } from "./dom.js";
import { emit, on } from "./model/events.js";
import { done, redo, undo, undone } from "./model/history.js";
import { library, watch } from "./model/library.js";
import { address, go, NO_QUERY, parseFilter, search, view } from "./model/view.js";
import { subject } from "./pictures.js";
import { filterTitle, quoted } from "./words.js";
import "./detail.js";
import "./duplicates.js";
import "./exports.js";
import "./facets.js";
import "./labels.js";
import "./options.js";
import "./progress.js";
import "./review.js";
import "./saved.js";
import "./searchbox.js";
import "./selectionbar.js";

function showSection() {
  document.body.dataset.view = view.view;
  for (const link of $$("nav a")) {
    const isCurrent = link.dataset.view === view.view;
    link.ariaCurrent = isCurrent ? "page" : null;
    link.href = address({ view: link.dataset.view, shown: "", item: "" });
    $(`#${link.dataset.view || "pictures"}`).hidden = !isCurrent;
  }
  $("#unknown").hidden = Boolean($("nav [aria-current]"));
  $("#unknown h2").textContent = `There is no view named ${quoted(view.view)}`;
  showTitle();
  dispatchEvent(new Event("resize"));
}

function showTitle() {
  const filters = view.where.map(parseFilter).map(filterTitle);
  const parts = view.view ? [$("nav [aria-current]")?.childNodes[1].textContent] : [subject(), ...filters];
  document.title = [view.item, ...parts, library.name, "semalign"].filter(Boolean).join(" · ");
}

function showLibrary() {
  document.body.classList.toggle("read-only", !library.writable);
  fill(
    $("#known-labels"),
    library.labels.map((value) => h("option", { value })),
  );
  if (!library.counts.images && library.counts.texts) go({ target: "texts" }, { replace: true });
  showTitle();
}

function showHistory() {
  for (const [control, steps] of [
    [$("#undo"), done],
    [$("#redo"), undone],
  ]) {
    control.ariaDisabled = !steps.length;
    control.title = [control.ariaLabel, steps.at(-1)?.name].filter(Boolean).join(": ");
  }
}

function undoByKey(event) {
  if (!(event.ctrlKey || event.metaKey) || isTyping(event)) return;
  const key = event.key.toLowerCase();
  if (key !== "z" && key !== "y") return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) redo();
  else undo();
}

/** The first click of two changes the page, so the second would hit something that the user has not seen. */
function ignoreSecondClick(event) {
  if (event.detail < 2 || isTyping(event) || event.target.closest("[data-repeats]")) return;
  event.preventDefault();
  event.stopPropagation();
}

/** The style sheets need to know how much of the header stays in sight. */
function measureHeader() {
  const height = $("header").offsetHeight + Number.parseFloat(getComputedStyle($("header")).top);
  document.documentElement.style.setProperty("--header", `${height}px`);
}

for (const element of $$("[data-icon]")) {
  element.prepend(icon(element.dataset.icon));
  element.title = element.ariaLabel ?? "";
}
for (const link of $$("nav a")) link.onclick = inPage(() => go({ view: link.dataset.view, shown: "", item: "" }));
$("#home").onclick = inPage(() => search(NO_QUERY));
$("#undo").onclick = undo;
$("#redo").onclick = redo;
addEventListener("keydown", undoByKey);
addEventListener("click", ignoreSecondClick, { capture: true });
new ResizeObserver(measureHeader).observe($("header"));

on("view", showSection);
on("library", showLibrary);
on("history", showHistory);
emit("view");
showHistory();
watch();
if (!location.search && matchMedia("(hover: hover)").matches) $("#words").focus();
