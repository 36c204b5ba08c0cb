// One item as a tile, and the pieces that other parts of the page show it with.

import { h, icon, iconButton, inPage, styled } from "./dom.js";
import { mark } from "./model/history.js";
import { results } from "./model/results.js";
import { selection, toggle } from "./model/selection.js";
import { address, openItem, view } from "./model/view.js";
import { chance, clock } from "./words.js";

const REASONS = { picture: "Picture", text: "Text in picture", place: "Place", name: "Name" };

/** A picture in a frame of its own shape, on which the region that matched is outlined. */
export function framed({ width, height, box, reason }, source, alt = "") {
  const isSeen = box && (reason === "picture" || reason === "both");
  const [left, top, right, bottom] = isSeen ? box : [0, 0, 1, 1];
  const isPart = (right - left) * (bottom - top) < 0.99;
  const image = h("img", { src: source, alt, draggable: false });
  const frame = h("span.frame", {}, image, isPart && h("span.region"));
  // An index that was made without the picture's size learns it from the thumbnail.
  if (!width) image.onload = () => styled(frame, { ratio: image.naturalWidth / image.naturalHeight });
  return styled(frame, { ratio: width / height || 1, left, top, right, bottom });
}

/** A link to the detail view. */
export function thumbnail(item, onclick = () => openItem(item.id)) {
  const link = h(
    "a.thumbnail",
    { href: address({ item: item.id }), ariaLabel: item.id, onclick: inPage(onclick), draggable: false },
    item.image && framed(item, item.image),
  );
  const missing = () => link.replaceChildren(h("small.missing", {}, icon("picture"), item.name));
  link.addEventListener("error", missing, { capture: true });
  return link;
}

export function checkbox(item, place) {
  return h("input.pick", {
    type: "checkbox",
    value: item.id,
    checked: selection.has(item.id),
    ariaLabel: `Select ${item.id}`,
    onclick: (event) => toggle(item, place, event.shiftKey),
  });
}

/** How likely a result is to match the words, and which evidence says so. */
export function why({ reason, probability, liked, excerpt }) {
  if (liked) return [h("span.why.liked", {}, "You liked this")];
  const words = { label: "Label", column: "Column" }[excerpt?.kind] ?? "Caption";
  const names = { ...REASONS, caption: words, both: `${words} + picture` };
  if (view.target) names.picture = "Meaning";
  const evidence = reason ?? (excerpt && "caption");
  return [
    probability !== null && h("span.chance", { title: "How likely it is to match" }, chance(probability)),
    evidence && h(`span.why.${evidence}`, { title: "What matched" }, names[evidence]),
  ].filter(Boolean);
}

/** An excerpt's pieces are by turns plain and matched. */
export const highlighted = ({ pieces }) => pieces.map((piece, place) => (place % 2 ? h("mark", {}, piece) : piece));

function badges({ kind, time, duration, offline, source }) {
  const times = [time, duration].filter((seconds) => typeof seconds === "number").map(clock);
  return [
    offline && h("span.badge", { title: `Offline: plug in ${source}` }, icon("offline"), source),
    kind === "video" && h("span.badge", { title: "Video" }, icon("play"), times.join(" / ")),
  ];
}

export function tile(item, place) {
  const open = (event) => (selection.size || event.shiftKey ? toggle(item, place, event.shiftKey) : openItem(item.id));
  const text = item.excerpt ? highlighted(item.excerpt) : item.text || item.name;
  return h(
    "li.tile",
    {},
    thumbnail(item, open),
    checkbox(item, place),
    h("span.badges", {}, badges(item)),
    h(
      "span.marks",
      {},
      !item.liked && iconButton("like", "More like this", () => mark("like", item), "+"),
      !results.browses && iconButton("unlike", "Not this", () => mark("unlike", item), "-"),
    ),
    h("p.text", { dir: "auto" }, text),
    h("p.meta", {}, why(item), item.label && h("span.labels", { dir: "auto" }, item.label.replaceAll("|", ", "))),
  );
}
