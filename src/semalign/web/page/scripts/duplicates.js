// Groups of duplicates: the copies side by side at one scale, after the one to keep.

import { latest } from "./api.js";
import { $, fill, h, refill } from "./dom.js";
import { on, retrying } from "./model/events.js";
import { library } from "./model/library.js";
import { keepOnly, select } from "./model/selection.js";
import { go, view } from "./model/view.js";
import { checkbox, thumbnail } from "./tile.js";
import { counted, fileSize, number, percent } from "./words.js";

const GROUPS = 20;
const ask = latest();
let asked = 0;

function verdict(item, kept) {
  if (item === kept) return h("span.verdict.keep", {}, "Keep");
  if (item.identical) return h("span.verdict", {}, "Identical file");
  const scale = Math.sqrt((item.width * item.height) / (kept.width * kept.height));
  return h("span.verdict", {}, scale < 0.995 ? `Smaller copy, ${percent(scale)}` : "Same picture");
}

function copy(item, kept) {
  const facts = [item.width && `${item.width} × ${item.height}`, item.bytes && fileSize(item.bytes), ...item.labels];
  return h(
    "li.copy",
    {},
    thumbnail(item),
    checkbox(item),
    verdict(item, kept),
    h("p", { dir: "auto" }, item.id),
    h("small", { dir: "auto" }, facts.filter(Boolean).join(" · ")),
  );
}

function group({ items, count }) {
  const more = count > items.length && h("li", {}, `and ${number(count - items.length)} more`);
  return h(
    "li",
    {},
    h(
      "ul",
      {},
      items.map((item) => copy(item, items[0])),
      more,
    ),
  );
}

const load = retrying(async () => {
  const before = asked;
  asked = Number(view.shown) || GROUPS;
  if (!$("#groups li")) fill($("#duplicates-title"), "Looking for duplicates…");
  const { groups, total } = await ask("duplicates", { k: asked });
  const advice = h("small", {}, "Select copies to label or export them. No file is ever deleted.");
  fill($("#duplicates-title"), total ? [`${counted(total, "group")} of duplicates`, advice] : "No duplicates");
  refill($("#groups"), groups.map(group));
  if (view.view === "duplicates") keepOnly(groups.flatMap(({ items }) => items));

  const extras = groups.flatMap(({ items }) => items.slice(1).map((item) => item.ref));
  $("#select-extras").hidden = !extras.length;
  $("#select-extras span").textContent = `Select ${counted(extras.length, "extra copy", "extra copies")}`;
  $("#select-extras").onclick = () => select(extras);
  $("#more-groups").hidden = groups.length >= total;
  $("#more-groups span").textContent = `${number(groups.length)} of ${number(total)} groups`;
  if (before && before < asked && before < groups.length) $("a", $("#groups").children[before]).focus();
});

$("#more-groups button").onclick = () => go({ shown: asked + GROUPS }, { replace: true });

on("library", () => view.view === "duplicates" && load());
on("view", () => {
  if (view.view !== "duplicates") asked = 0;
  else if (library.isReady && asked !== (Number(view.shown) || GROUPS)) load();
});
