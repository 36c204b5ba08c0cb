// News of the library: the scan's progress, disks that are unplugged, and what was left out.

import { $, button, fill, h, icon } from "./dom.js";
import { on, say } from "./model/events.js";
import { library, rescan } from "./model/library.js";
import { isWarning } from "./toast.js";
import { counted, number, sentence } from "./words.js";

const PHASES = {
  listing: "Looking for pictures",
  reading: "Reading files",
  encoding: "Encoding pictures",
  captions: "Encoding captions",
  "reading text": "Reading text in pictures",
};
/** Whether the user has asked for the scan that is running, and so waits to hear what it found. */
let isAwaited = false;

function showStatus({ work, error, changes, byUser }) {
  const bar = $("#progress progress");
  $("#progress").hidden = !work && !error;
  $("#progress").classList.toggle("error", !work);
  $("#progress span").textContent = work ? describe(work) : sentence(error ?? "");
  $("#rescan").ariaDisabled = Boolean(work);
  $("#progress button").hidden = Boolean(work) || !changes;
  bar.hidden = !work;
  if (work?.done < work?.total) bar.value = work.done / work.total;
  else bar.removeAttribute("value");

  isAwaited ||= byUser;
  if (isAwaited && !work && changes) {
    isAwaited = false;
    if (!error && !isWarning()) say(`Rescan done: ${describeChanges(changes)}`);
  }
}

function describe({ source, phase, done, total, seconds_left: seconds }) {
  const doing = `${PHASES[phase] ?? "Indexing"}${source && ` in ${source}`}`;
  if (!total) return `${doing}…`;
  const left = seconds < 90 ? `${Math.ceil(seconds / 5) * 5} s` : `${Math.round(seconds / 60)} min`;
  return `${doing}: ${number(done)} of ${number(total)}${seconds ? `, about ${left} left` : ""}`;
}

function describeChanges(changes) {
  const kinds = ["added", "updated", "removed"].filter((kind) => changes[kind]);
  return kinds.map((kind) => `${number(changes[kind])} ${kind}`).join(", ") || "nothing has changed";
}

function offlineNotice({ name, path }) {
  const text = `${name} is offline. Its pictures can be found and labelled; to open them, plug in ${path}.`;
  return h("p.notice", {}, icon("offline"), h("span", {}, text), library.writable && button("Rescan", rescan));
}

function showLibrary() {
  const { sources, credit, skipped, waiting } = library;
  $("#waiting-count").textContent = waiting ? `${number(waiting)} waiting` : "";
  fill($("#offline"), sources.filter((source) => source.offline).map(offlineNotice));
  const leftOut = skipped > 0 && `${counted(skipped, "item")} left out: semalign check says why.`;
  fill($("footer"), h("p", {}, credit), leftOut);
}

on("status", showStatus);
on("library", showLibrary);
$("#rescan").onclick = rescan;
$("#progress button").onclick = rescan;
