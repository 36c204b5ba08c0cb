// All that Undo takes back, in one list: edits, marks, and suggestions that were skipped.
//
// A step is plain data, so it outlives a reload:
//   name      What was done, for the user.
//   before    The view in which it was done, where Undo shows it.
//   after     The view that it led to, if that is another.
//   isStored  Whether the server's edit log holds it. The log keeps a list for each tab.
//   question  The suggestion that it answered or skipped, in Review.

import { post, working } from "../api.js";
import { counted, fileName, quoted } from "../words.js";
import { emit, retrying, say } from "./events.js";
import { check } from "./library.js";
import { bookmark, go, idOf, revisit, search, view } from "./view.js";

const STEPS_KEPT = 500;

// A reloaded tab keeps its history. A duplicated one, which inherits sessionStorage, must not.
const kept = JSON.parse(sessionStorage.getItem("history")) ?? {};
sessionStorage.removeItem("history");
const tab = kept.tab ?? crypto.getRandomValues(new Uint32Array(3)).join("-");
export const done = kept.done ?? [];
export const undone = kept.undone ?? [];
addEventListener("pagehide", () => {
  sessionStorage.setItem("history", JSON.stringify({ tab, done: done.slice(-STEPS_KEPT), undone }));
});

let queue = Promise.resolve();

/** Run after all earlier steps, so that an undo never overtakes its edit. */
function inTurn(action) {
  const result = queue.then(() => working(action()));
  queue = result.catch(() => {});
  return result;
}

function record(step) {
  done.push(step);
  undone.length = 0;
  emit("history", { step, isUndo: false });
}

/** Send a change to the edit log as one step. `name` makes its name from the number of changes. */
export function store(route, body, name, question) {
  const before = bookmark();
  return inTurn(async () => {
    const { changed } = await post(route, { tab, ...body });
    if (!changed) return say("Nothing needed changing");
    record({ name: name(changed), before, isStored: true, question });
    say(name(changed), { Undo: undo });
    check({ byUser: true }).catch(() => {}); // The next poll reports a lost server.
  });
}

export function addLabel(refs, label, question) {
  const name = (count) => `Added ${quoted(label)} to ${pictures(refs, count)}`;
  return store("edits", { ids: refs, kind: "add", value: label }, name, question);
}

export function removeLabel(refs, label) {
  const name = (count) => `Removed ${quoted(label)} from ${pictures(refs, count)}`;
  return store("edits", { ids: refs, kind: "remove", value: label }, name);
}

export function saveCaption(ref, text, old) {
  const name = () => `${text ? "Saved" : "Removed"} the caption of ${pictures([ref], 1)}`;
  return store("edits", { ids: [ref], kind: "caption", value: text, old }, name);
}

const pictures = (refs, count) => (refs.length === 1 ? fileName(idOf(refs[0])) : counted(count, "picture"));

export function skip(question) {
  const step = { name: `Skipped ${question.name}`, before: bookmark(), question, isSkip: true };
  return inTurn(async () => record(step));
}

/** Mark an item "like" or "unlike". Weeding goes on in place; a new example leads to the top. */
export function mark(kind, { id, ref, name: file }) {
  const before = bookmark();
  const others = (refs) => refs.filter((other) => idOf(other) !== id);
  const marks = { like: others(view.like), unlike: others(view.unlike) };
  marks[kind].push(ref);
  if (kind === "like") search({ ...marks, text: view.text });
  else go({ ...marks, view: "", item: "" }, { note: { place: before.place } });
  const name = `Marked ${file} ${quoted(kind === "like" ? "more like this" : "not this")}`;
  const step = { name, before, after: bookmark() };
  inTurn(async () => record(step));
}

/** Move the last step from one list to the other, and show where it happened. */
async function move(isUndo) {
  const route = isUndo ? "undo" : "redo";
  const from = isUndo ? done : undone;
  const step = from.at(-1);
  if (!step) return say(`Nothing to ${route}`);
  if (step.isStored) await post(route, { tab });
  (isUndo ? undone : done).push(from.pop());
  revisit(isUndo ? step.before : (step.after ?? step.before));
  emit("history", { step, isUndo });
  say(`${isUndo ? "Undone" : "Redone"}: ${step.name}`, isUndo ? { Redo: redo } : { Undo: undo });
  if (step.isStored) check({ byUser: true }).catch(() => {});
}

export const undo = retrying(() => inTurn(() => move(true)));
export const redo = retrying(() => inTurn(() => move(false)));
