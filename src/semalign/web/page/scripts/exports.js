// Downloading the selection, or else what the heading counts.

import { get, post, route, working } from "./api.js";
import { $, $$, h } from "./dom.js";
import { on, retrying, say, warn } from "./model/events.js";
import { library, rescan } from "./model/library.js";
import { currentResults, isLoading, results } from "./model/results.js";
import { selectedRefs, selection } from "./model/selection.js";
import { view } from "./model/view.js";
import { counted, listed, number } from "./words.js";

const menu = $("#exports");

function describe() {
  const count = selection.size || (view.view || isLoading() ? 0 : results.count);
  const noun = selection.size ? "selected picture" : "result";
  $("#exported").textContent = count ? counted(count, noun) : "Select pictures to export them";
  for (const button of $$("button", menu)) button.disabled = !count;
}

/** The parameters that name what to export, or null if there is nothing. */
async function chosen() {
  const hadSelection = selection.size > 0;
  const refs = await selectedRefs();
  if (refs.length) {
    // With its query, a selection's table has the scores that the page shows.
    return { ...(view.view ? {} : results.extent), ...(await post("selections", { ids: refs })) };
  }
  if (hadSelection || view.view) return null;
  const { parameters, count } = await currentResults();
  return count ? { ...parameters, k: count } : null;
}

const download = retrying(async (format) => {
  const which = await working(chosen());
  if (!which) return say("Nothing is left to export");
  // Following a link lets the browser stream the file to disk.
  const start = () => h("a", { href: route(`export/${format}`, which), download: "" }).click();
  const needsFiles = format === "zip" || format === "paths";
  const { missing, total } = needsFiles ? await working(get("missing", which)) : { missing: [] };
  if (!missing.length) return start();
  const text = `${number(missing.length)} of ${counted(total, "file")} moved, changed or offline: ${listed(missing)}`;
  warn(text, { ...(library.writable && { Rescan: rescan }), "Export anyway": start });
});

for (const change of ["view", "results", "selection"]) on(change, describe);
menu.onbeforetoggle = describe;
menu.onclick = ({ target }) => {
  const control = target.closest("button, a");
  if (control?.value) download(control.value);
  if (control) menu.hidePopover();
};
