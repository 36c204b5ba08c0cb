// The detail view: one item at full size, and the way to its neighbours in the results.

import { latest } from "./api.js";
import { $, fill, h, onKeys, refill } from "./dom.js";
import { facts } from "./facts.js";
import { focusPlace } from "./grid.js";
import { on, retrying } from "./model/events.js";
import { library } from "./model/library.js";
import { isLoading, PAGE, results } from "./model/results.js";
import { closeItem, go, view } from "./model/view.js";
import { showMedia } from "./stage.js";
import { keepToastInReach } from "./toast.js";

const SWIPE_PIXELS = 60;
const dialog = $("#detail");
const ask = latest();
let id = "";
let place = -1; // Among the results.
let written = null; // What the facts were made from.

async function load() {
  const asked = id;
  if (!asked || !library.isReady || (!view.view && isLoading())) return;
  const answer = ask("item", { id }).catch((error) => ({ id: asked, error }));
  const found = view.view ? -1 : await findPlace(asked).catch(() => -1);
  if (asked !== id) return;
  place = found;
  showNeighbours();
  const result = results.items[place];
  if (result && !written) showMedia(result);
  const item = await answer;
  if (asked !== id) return;
  showMedia(result ? { ...result, offline: item.offline, problem: item.problem } : item);
  showFacts(item, result);
}

async function findPlace(wanted) {
  const found = await results.placeOf(wanted);
  if (found >= 0) await results.load(found);
  return found;
}

function showFacts(item, result) {
  const content = JSON.stringify([item, result]);
  // A caption that is being typed must not be disturbed. Leaving its field loads the facts again.
  if (written === content || (written && $("#facts textarea:focus"))) return;
  const typedLabel = written && $("#facts form input")?.value;
  const wasTypingLabel = written && $("#facts form input:focus");
  written = content;
  const title = h("h2", { id: "detail-title", dir: "auto" }, item.name ?? id);
  refill($("#facts"), title, item.error ? h("p.error", {}, item.error.message) : facts(item, result));
  const field = $("#facts form input");
  if (field && typedLabel) field.value = typedLabel;
  if (field && wasTypingLabel) field.focus();
}

function showNeighbours() {
  $("#previous").hidden = !canStep(-1);
  $("#next").hidden = !canStep(1);
  if (!dialog.contains(document.activeElement) || document.activeElement.hidden) $("#close").focus();
  const next = results.items[place + 1];
  if (canStep(1) && next?.kind === "picture" && next.preview) new Image().src = next.preview;
}

function canStep(by) {
  const end = results.months.length ? results.length : results.total;
  return place >= 0 && place + by >= 0 && place + by < end;
}

const step = retrying(async (by) => {
  if (!canStep(by)) return;
  place += by;
  const next = place;
  await results.load(next);
  if (!id || next !== place) return;
  const more = next >= results.length && { shown: results.length + PAGE };
  go({ item: results.items[next].id, ...more }, { replace: true });
});

function update() {
  if (view.item === id) return;
  id = view.item;
  written = null;
  if (id && !dialog.open) {
    place = -1;
    fill($("#facts"));
    dialog.showModal();
    showNeighbours();
  } else if (!id) {
    dialog.close();
    showMedia(null);
    if (place >= 0 && !view.view && $("#sheet").ariaBusy !== "true") focusPlace(place);
  }
  keepToastInReach();
  load();
}

on("view", update);
on("library", load);
on("results", load);

$("#facts").addEventListener("focusout", ({ target }) => target.matches("textarea") && load());
$("#close").onclick = closeItem;
$("#previous").onclick = () => step(-1);
$("#next").onclick = () => step(1);
dialog.oncancel = (event) => {
  event.preventDefault();
  document.activeElement.blur(); // This saves a caption that is being edited.
  closeItem();
};
dialog.onclose = () => dialog.open || closeItem(); // A second Escape cannot be prevented.
const KEYS = { ArrowLeft: () => step(-1), ArrowRight: () => step(1), x: () => $("#facts .pick")?.click() };
onKeys(document, KEYS, ({ target }) => dialog.open && !target.matches("video"));

let touchedAt;
$("#stage").addEventListener("touchstart", ({ touches, target }) => {
  const isSwipe = touches.length === 1 && visualViewport.scale === 1 && !target.closest(".player");
  touchedAt = isSwipe ? touches[0].clientX : Number.NaN;
});
$("#stage").addEventListener("touchend", ({ changedTouches: [{ clientX }] }) => {
  if (Math.abs(touchedAt - clientX) > SWIPE_PIXELS) step(Math.sign(touchedAt - clientX));
});
