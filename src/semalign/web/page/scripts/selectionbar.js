// The bar that shows while pictures are selected, and labels them together.

import { $, $$, isTyping, onKeys, onSubmit } from "./dom.js";
import { focusResults } from "./grid.js";
import { on, retrying } from "./model/events.js";
import { addLabel, removeLabel } from "./model/history.js";
import { clearSelection, selectedRefs, selection } from "./model/selection.js";
import { number } from "./words.js";

const bar = $("#selection");
const field = $("#labelling input");

function show() {
  if (!selection.size && bar.contains(document.activeElement)) focusResults();
  bar.hidden = !selection.size;
  $("#selected").textContent = `${number(selection.size)} selected`;
  for (const box of $$(".pick")) box.checked = selection.has(box.value);
}

/** The selection stays, for another label or an export. */
const label = retrying(async (change, name) => {
  const refs = await selectedRefs();
  if (refs.length) await change(refs, name);
  if (field.value.trim() === name) field.value = "";
});

on("selection", show);
$("#deselect").onclick = clearSelection;
onSubmit($("#labelling"), ({ submitter }) => {
  if (field.value.trim()) label(submitter.value === "add" ? addLabel : removeLabel, field.value.trim());
});
onKeys(document, { l: () => field.focus() }, () => selection.size && !$("dialog[open]"));
addEventListener("keydown", (event) => {
  const closesSomething = $("dialog[open], [popover='']:popover-open");
  const isTypingElsewhere = isTyping(event) && event.target !== field;
  if (event.key === "Escape" && !closesSomething && !isTypingElsewhere) clearSelection();
});
