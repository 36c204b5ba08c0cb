// The section of labels: their counts, renaming, merging and deleting; and the edits that wait.

import { latest } from "./api.js";
import { $, button, fill, h, iconButton, inPage, labelField, onSubmit, refill } from "./dom.js";
import { on, retrying } from "./model/events.js";
import { store } from "./model/history.js";
import { library } from "./model/library.js";
import { address, NO_QUERY, search, view } from "./model/view.js";
import { thumbnail } from "./tile.js";
import { counted, quoted } from "./words.js";

const ask = latest();
let labels = [];

const change = retrying((route, body, name) => store(`labels/${route}`, body, () => name));

/** The other label that has this name, into which a renaming would merge. */
function namesake(label, name) {
  return labels.find((other) => other.name !== label && other.name.toLowerCase() === name.trim().toLowerCase());
}

function rename(label, name) {
  const into = namesake(label, name)?.name;
  const said = into ? `Merged ${quoted(label)} into ${quoted(into)}` : `Renamed ${quoted(label)} to ${quoted(name)}`;
  change("rename", { label, name: into ?? name }, said);
}

function setReviewed(label, reviewed) {
  const said = reviewed ? `Let Review suggest ${quoted(label)}` : `Kept ${quoted(label)} out of Review`;
  change("review", { label, reviewed }, said);
}

function renamingForm(label) {
  const field = labelField("A new name, or a label to merge into", label);
  const submit = h("button.primary", {}, "Rename");
  field.oninput = () => fill(submit, namesake(label, field.value) ? "Merge" : "Rename");
  field.onkeydown = ({ key }) => key === "Escape" && show();
  return onSubmit(h("form", {}, field, submit, button("Cancel", show)), () => {
    rename(label, field.value.trim());
    show();
  });
}

function row({ name, count, reviewed, filter, cover }) {
  const showing = { ...NO_QUERY, view: "", where: [filter] };
  const open = () => search(showing);
  const link = h("a", { href: address(showing), onclick: inPage(open), dir: "auto" }, name);
  const box = h("input", { type: "checkbox", checked: reviewed, ariaLabel: `Suggest ${name} in Review` });
  box.onchange = () => setReviewed(name, box.checked);
  const startRenaming = () => {
    fill(element, renamingForm(name));
    $("input", element).select();
  };
  const element = h(
    "li",
    {},
    cover && thumbnail(cover),
    h("p", {}, link, h("small", {}, counted(count, "picture"))),
    library.writable && [
      h("label", {}, box, h("span", {}, "In Review")),
      iconButton("edit", `Rename or merge ${name}`, startRenaming),
      iconButton("delete", `Delete ${name}`, () => change("delete", { label: name }, `Deleted ${quoted(name)}`)),
    ],
  );
  return element;
}

function show() {
  const advice = "Select pictures and type a label, or let Review suggest some.";
  fill($("#labels-title"), labels.length ? counted(labels.length, "label") : ["No labels yet", h("small", {}, advice)]);
  refill($("#label-list"), labels.map(row));
}

function showWaiting(waiting) {
  const entry = ({ path, labels: names, captions }) =>
    h("li", {}, h("p", { dir: "auto" }, path, h("small", {}, [...names, ...captions.map(quoted)].join(", "))));
  $("#waiting").hidden = !waiting.length;
  $("#waiting h3").textContent = `Edits that wait for ${counted(waiting.length, "picture")}`;
  fill($("#waiting ul"), waiting.map(entry));
}

const load = retrying(async () => {
  if (view.view !== "labels" || !library.isReady) return;
  const answer = await ask("labels");
  labels = answer.labels;
  if (!$("#label-list form")) show();
  showWaiting(answer.waiting);
});

on("view", load);
on("library", load);
