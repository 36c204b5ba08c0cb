// The menu of what a newcomer never needs: words to leave out, the target and the method.

import { $, $$, fill, h, onSubmit } from "./dom.js";
import { on } from "./model/events.js";
import { library } from "./model/library.js";
import { go, search, view } from "./model/view.js";

const form = $("#options");

/** The methods that serve the query, with the default first. */
function methods() {
  const target = view.target || "images";
  const byWords = library.methods.text[target] ?? [];
  const byPictures = library.methods.image[target] ?? [];
  const hasPictures = view.upload || view.like.length || view.unlike.length;
  if (!hasPictures) return byWords;
  return view.text || view.exclude ? byPictures.filter((name) => byWords.includes(name)) : byPictures;
}

/** The default method has no name in the address. */
function choice(name, place) {
  const { title, sentence } = library.titles[name];
  const radio = h("input", { type: "radio", name: "method", value: place ? name : "" });
  return h("label.choice", {}, radio, h("span", {}, title, h("small", {}, sentence)));
}

function show() {
  if (!library.isReady) return;
  const names = methods();
  if (view.method && !names.includes(view.method)) go({ method: "" }, { replace: true });
  if ($("#methods").dataset.names !== String(names)) {
    fill($("#methods"), names.map(choice));
    $("#methods").dataset.names = names;
  }
  $("fieldset", form).hidden = names.length < 2;
  for (const radio of $$("#methods input")) radio.checked = radio.value === view.method;
  form.elements.target.options[1].disabled = !library.counts.texts;
  form.elements.target.value = view.target;
  form.elements.exclude.value = view.exclude;
}

form.onchange = ({ target: { name, value } }) => search({ [name]: value.trim() });
onSubmit(form, () => form.hidePopover());
form.onbeforetoggle = ({ newState }) => newState === "open" && show();
on("view", show);
