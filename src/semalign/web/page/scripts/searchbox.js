// The search box: words, a picture, and a chip for all else that the results depend on.

import { post, route, working } from "./api.js";
import { $, h, iconButton, isTyping, onKeys, onSubmit, refill } from "./dom.js";
import { focusResults } from "./grid.js";
import { on, warn } from "./model/events.js";
import { library } from "./model/library.js";
import { currentResults, isLoading, results } from "./model/results.js";
import { draft, isSearch, NO_SEARCH, parseFilter, search, view, without } from "./model/view.js";
import { filterTitle, quoted } from "./words.js";

const box = $("#words");
let shownText = null; // The view's words when the box last took them.

const tidy = (words) => words.replace(/\s+/g, " ").trim();

/** Other words start afresh, without the marks and the picture that went with the old ones. */
function byWords(words) {
  const text = tidy(words);
  if (text === view.text && text) return search({ text });
  const exclude = text && !view.text ? view.exclude : "";
  const sort = isSearch() ? view.sort : "";
  search({ ...NO_SEARCH, text, exclude, sort });
}

async function byPicture(file) {
  if (!file) return;
  const name = quoted(file.name);
  const megabytes = library.max_upload_bytes / 2 ** 20;
  if (file.size > library.max_upload_bytes) return warn(`${name} is over ${megabytes} MB. Choose a smaller picture.`);
  // A folder looks like a file until it is read.
  const reading = file.slice(0, 1).arrayBuffer();
  const start = await reading.catch(() => null);
  if (!start?.byteLength) return warn(`${name} is a folder or an empty file. Choose one picture.`);
  try {
    const { upload } = await working(post("uploads", file));
    search({ ...NO_SEARCH, upload, sort: "" });
  } catch (error) {
    warn(error.isFinal ? `${name} cannot be read as a picture. Choose a JPEG, PNG or HEIC file.` : error.message);
  }
}

function chip(text, removal, picture) {
  const image = picture && h("img", { src: picture, alt: "", onerror: ({ target }) => target.remove() });
  const remove = iconButton("close", `Remove: ${text}`, () => search(removal));
  return h("li", { title: text }, image, h("span", { dir: "auto" }, text), remove);
}

function showChips() {
  const { upload, exclude, method, target, where } = view;
  const marks = (kind, text) =>
    view[kind].map((ref) => chip(text, { [kind]: without(view[kind], ref) }, route("image", { id: ref })));
  const typedFilters = results.query.text === view.text ? results.typedFilters : [];
  const hadFocus = $("#chips").contains(document.activeElement);
  refill(
    $("#chips"),
    typedFilters.map(({ title, rest }) => chip(title, { text: rest })),
    where.map((filter) => chip(filterTitle(parseFilter(filter)), { where: without(where, filter) })),
    exclude && chip(`Without: ${exclude}`, { exclude: "" }),
    target && chip("Find texts", { target: "" }),
    method && chip(library.titles?.[method]?.title ?? method, { method: "" }),
    upload && chip("Your picture", { upload: "" }, `api/uploads/${encodeURIComponent(upload)}`),
    marks("like", "Like"),
    marks("unlike", "Not like"),
  );
  // Focusing the box would bring up a phone's keyboard.
  if (hadFocus && !$("#chips li")) (matchMedia("(hover: hover)").matches ? box : $("#choose")).focus();
}

/** What is being typed stays as it is, spaces and all, until the view's words change to others. */
function showWords({ isBack }) {
  const haveChanged = view.text !== shownText || (isBack && !view.item);
  shownText = view.text;
  if (!haveChanged) return;
  draft.text = view.text;
  if (tidy(box.value) !== view.text) box.value = view.text;
}

on("view", showWords);
for (const change of ["view", "library"]) on(change, showChips);
on("results", () => isLoading() || showChips());

onSubmit($("#search"), () => byWords(box.value));
onKeys(document, { "/": () => box.select() });
box.onkeydown = async (event) => {
  if (event.key !== "ArrowDown" || event.isComposing || view.view) return;
  event.preventDefault();
  await currentResults();
  focusResults();
};
box.oninput = ({ inputType }) => {
  draft.text = tidy(box.value);
  if (inputType === "insertFromPaste" || inputType === "insertFromDrop") byWords(box.value);
  else if (!inputType && !box.value) search(); // The field's own clear button.
};
$("#home").addEventListener("click", () => {
  box.value = "";
  draft.text = "";
});
$("#choose").onclick = () => $("#file").click();
$("#file").onchange = ({ target }) => {
  byPicture(target.files[0]);
  target.value = "";
};

document.onpaste = (event) => {
  const text = event.clipboardData.getData("text/plain");
  const [file] = event.clipboardData.files;
  // Office programs copy a picture of the text along with it, and file managers the name of the file.
  const isText = text && text !== file?.name;
  if (isTyping(event) && (event.target !== box || isText)) return;
  event.preventDefault();
  if (isText) byWords(text);
  else byPicture(file);
};
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  byPicture(event.dataTransfer.files[0]);
};
