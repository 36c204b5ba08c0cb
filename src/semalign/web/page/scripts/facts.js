// All that is known of one item, with its captions and labels open to editing.

import { captionField } from "./captions.js";
import { button, h, icon, iconButton, inPage, labelField, onSubmit } from "./dom.js";
import { retrying } from "./model/events.js";
import { addLabel, mark, removeLabel } from "./model/history.js";
import { library, rescan } from "./model/library.js";
import { results } from "./model/results.js";
import { address, go, NO_QUERY, search, view } from "./model/view.js";
import { checkbox, highlighted, thumbnail, why } from "./tile.js";
import { clock, columnTitle, dateTitle, fileSize, percent, sentence } from "./words.js";

const LEAST_SHARE = 0.05;

/** `result` is the item as a result of the view, if it is one. */
export function facts(item, result) {
  const action = (kind, text) => button([icon(kind), text], () => mark(kind, item));
  const copy = (other) => thumbnail(other, () => go({ item: other.id }, { replace: true }));
  return [
    (result || view.view === "duplicates") && checkbox(item),
    item.problem && problem(item),
    h("p.actions", {}, action("like", "More like this"), result && !results.browses && action("unlike", "Not this")),
    section("Why it is here", result && reasons(result)),
    section("Captions", captions(item)),
    section("Labels", labels(item)),
    section("The model sees", guesses(result)),
    section("Duplicates", [item.duplicates.length > 0 && h("div.copies", {}, item.duplicates.map(copy))]),
    section("Details", [details(item)]),
    section("Text in the picture", [item.printed && h("p.printed", { dir: "auto" }, item.printed)]),
  ];
}

function section(title, children) {
  return children?.some(Boolean) && h("section", {}, h("h3", {}, title), children);
}

function problem(item) {
  const offer = library.writable && button("Rescan", rescan);
  return h("p.notice", {}, h("span", {}, sentence(item.problem)), offer);
}

function reasons(result) {
  const evidence = why(result);
  const moment = result.time !== null && h("span", {}, `at ${clock(result.time)}`);
  return [
    evidence.length > 0 && h("p.meta", {}, evidence, moment),
    result.excerpt && h("p", { dir: "auto" }, highlighted(result.excerpt)),
  ];
}

function captions(item) {
  if (!library.writable) return item.texts.map((text) => h("p.caption", { dir: "auto" }, text));
  return [...item.texts, ""].map((text, place) => captionField(item, text, place));
}

function labels(item) {
  const remove = retrying((label) => removeLabel([item.ref], label));
  const chip = (label) =>
    h(
      "li",
      {},
      h("span", { dir: "auto" }, label, item.accepted.includes(label) && h("small", {}, " suggested")),
      library.writable && iconButton("close", `Remove the label ${label}`, () => remove(label)),
    );
  const field = labelField("Add a label");
  const add = retrying((label) => addLabel([item.ref], label));
  const form = onSubmit(h("form", {}, field), () => {
    if (field.value.trim()) add(field.value.trim());
    field.value = "";
  });
  return [item.labels.length > 0 && h("ul.chips", {}, item.labels.map(chip)), library.writable && form];
}

function guesses(result) {
  const likely = Object.entries(result?.concepts ?? {}).filter(([, share]) => share > LEAST_SHARE);
  const text = likely.map(([name, share]) => `${name} ${percent(share)}`).join(", ");
  return [text && h("p", { dir: "auto" }, text)];
}

function details(item) {
  const size = [
    item.width && `${item.width} × ${item.height}`,
    item.duration && clock(item.duration),
    item.bytes && fileSize(item.bytes),
  ];
  const file = h("a", { href: item.original, target: "_blank", title: "Open the file" }, item.path);
  const rows = [
    ...Object.entries(item.columns).map(([column, value]) => [columnTitle(column), cell(item, column, value)]),
    ["Split", item.split],
    ["Size", size.filter(Boolean).join(" · ")],
    ["File", item.problem ? item.path : item.path && file],
  ];
  const filled = rows.filter(([, content]) => content);
  return h(
    "dl",
    {},
    filled.map(([name, content]) => [h("dt", {}, name), h("dd", { dir: "auto" }, content)]),
  );
}

/** A place, a camera or a folder leads to all its pictures. */
function cell({ filters }, column, value) {
  const [day, time = ""] = value.split("T");
  const text = column === "date" ? `${dateTitle(day)} ${time.slice(0, 5)}` : value;
  if (!Object.hasOwn(filters, column)) return column === "people" ? text.replaceAll("|", ", ") : text;
  const showing = { ...NO_QUERY, view: "", item: "", where: [filters[column]] };
  return h("a", { href: address(showing), onclick: inPage(() => search(showing)) }, text);
}
