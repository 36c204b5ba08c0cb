// Saved searches: a query under a name, kept with the edits and run anew each time.

import { latest } from "./api.js";
import { $, h, icon, iconButton, inPage, onSubmit, refill } from "./dom.js";
import { closeDrawer } from "./facets.js";
import { on, retrying } from "./model/events.js";
import { store } from "./model/history.js";
import { library } from "./model/library.js";
import { address, isSearch, NO_QUERY, parseFilter, query, search, view } from "./model/view.js";
import { filterTitle, quoted } from "./words.js";

const form = $("#saving");
const ask = latest();

const save = retrying((name) => {
  const given = Object.entries({ ...query(), exclude: view.exclude && [view.exclude] });
  const saved = Object.fromEntries(given.filter(([, value]) => value.length));
  return store("searches", { name, query: saved }, () => `Saved the search ${quoted(name)}`);
});

const forget = retrying((name) => store("searches/delete", { name }, () => `Deleted the search ${quoted(name)}`));

function entry({ name, query: saved }) {
  const asked = { ...NO_QUERY, ...saved, view: "", shown: "", item: "" };
  const open = () => {
    search(asked);
    closeDrawer();
  };
  const link = h("a", { href: address(asked), onclick: inPage(open) }, icon("save"), h("span", { dir: "auto" }, name));
  const remove = library.writable && iconButton("close", `Delete the search ${name}`, () => forget(name));
  return h("li", {}, link, remove);
}

const load = retrying(async () => {
  const searches = await ask("searches");
  $("#saved").hidden = !searches.length;
  refill($("#saved ul"), searches.map(entry));
});

on("library", load);
on("view", () => {
  // The server keeps a dropped picture only while it runs.
  $("#save").hidden = Boolean(view.upload) || !(isSearch() || view.where.length);
});
form.onbeforetoggle = () => {
  const filters = view.where.map(parseFilter).map(filterTitle);
  form.elements.name.value = [view.text, ...filters].filter(Boolean).join(", ");
};
onSubmit(form, () => {
  save(form.elements.name.value.trim());
  form.hidePopover();
});
