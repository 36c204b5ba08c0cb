// What the page shows. All of it lives in the address, so reloading, going back and new tabs work.

import { parameters } from "../api.js";
import { emit } from "./events.js";

const LISTS = ["like", "unlike", "where"];
const QUERY = ["text", "exclude", "upload", ...LISTS, "target", "method", "sort"];
const NAMES = ["view", ...QUERY, "shown", "classes", "item"];

export const NO_SEARCH = { text: "", exclude: "", upload: "", like: [], unlike: [] };
export const NO_QUERY = { ...NO_SEARCH, where: [], target: "", method: "", sort: "" };

/** The address's parameters. `view.view` names the section, and is "" for the pictures. */
export const view = read();

/** The words in the search box. They join the query at its next change, even without Enter. */
export const draft = { text: view.text };

export const query = () => Object.fromEntries(QUERY.map((name) => [name, view[name]]));
export const isSearch = () => Object.keys(NO_SEARCH).some((name) => view[name].length);
export const address = (changes = {}) => `./?${parameters({ ...view, ...changes })}`.replace(/\?$/, "");
export const without = (list, value) => list.filter((other) => other !== value);

/**
 * Change the address. `note` is kept with the new entry of the browser's history:
 * `place` is the result to scroll to, and `opened` says that Back closes the open picture.
 */
export function go(changes, { replace = false, note = {} } = {}) {
  if (address(changes) === address()) return;
  if (replace) history.replaceState(history.state, "", address(changes));
  else history.pushState(note, "", address(changes));
  Object.assign(view, read());
  emit("view");
}

/** Change the query, and show its first results. */
export function search(changes = {}) {
  go({ view: "", shown: "", item: "", text: draft.text, ...changes });
}

/** The view, with the place that it is scrolled to. `revisit` returns there. */
export const bookmark = () => ({ view: { ...view }, place: history.state?.place });

export function revisit({ view: earlier, place }) {
  go(earlier, { note: { place } });
}

export function openItem(id) {
  go({ item: id }, { note: { ...history.state, opened: true } });
}

export function closeItem() {
  if (!view.item) return;
  if (!history.state?.opened) return go({ item: "" }, { replace: true });
  // Going back takes a moment, in which a second call must not go back further.
  view.item = "";
  history.back();
}

/** The id in a reference, which also holds the start of a digest so that it can follow its file. */
export const idOf = (ref) => ref.replace(/@[0-9a-f]{16}~?$/, "");

/** A filter's parts, without the quotes that make a value literal. */
export function parseFilter(filter) {
  const [, column = filter, sign = "", value = ""] = filter.match(/^(.+?)(!=|>=|<=|==?|>|<)(.*)$/s) ?? [];
  return { column, sign, value: value.replace(/^"(.*)"$/s, "$1") };
}

function read() {
  const given = new URLSearchParams(location.search);
  const value = (name) => (LISTS.includes(name) ? given.getAll(name) : (given.get(name) ?? ""));
  return Object.fromEntries(NAMES.map((name) => [name, value(name)]));
}

addEventListener("popstate", () => {
  Object.assign(view, read());
  emit("view", { isBack: true });
});

// The server has put the token in a cookie by now. This takes it out of the address.
history.replaceState(history.state, "", address());
history.scrollRestoration = "manual";
