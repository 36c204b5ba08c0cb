// The selected pictures. They are always among those that the view shows.

import { post, working } from "../api.js";
import { counted, listed, number } from "../words.js";
import { emit, on, retrying, warn } from "./events.js";
import { currentResults, isLoading, results } from "./results.js";
import { go, idOf, view } from "./view.js";

const MAX_SELECTED = 100_000;

/** Their references, by id. */
export const selection = new Map();
/** The last result that was ticked, from which Shift reaches. */
let anchor = null;
/** Changes that need the server run one after another. */
let changing = Promise.resolve();
let section = view.view;

export function select(refs) {
  for (const ref of refs) selection.set(idOf(ref), ref);
  emit("selection");
}

export function clearSelection() {
  selection.clear();
  emit("selection");
}

/** For a section that holds all of its items itself: let go of any others. */
export function keepOnly(items) {
  const refs = new Set(items.map((item) => item.ref));
  const gone = [...selection.keys()].filter((id) => !refs.has(selection.get(id)));
  for (const id of gone) selection.delete(id);
  emit("selection");
  if (gone.length) warn(`${counted(gone.length, "selected picture")} left this list: ${listed(gone)}`);
}

/** Tick or untick an item. With `reaches`, select all from the last ticked place to this one. */
export function toggle({ id, ref }, place, reaches) {
  const from = anchor?.results === results ? anchor.place : undefined;
  anchor = { results, place };
  if (!selection.delete(id)) selection.set(id, ref);
  emit("selection");
  if (reaches && from !== undefined && place !== undefined) {
    inTurn(async () => select(await results.refs(Math.min(from, place), Math.max(from, place) + 1)));
  }
}

/** Select what the heading counts, and nothing else. */
export function selectAll() {
  inTurn(async () => {
    const current = await currentResults();
    if (current.count > MAX_SELECTED) {
      return warn(`A selection holds up to ${number(MAX_SELECTED)} pictures. Export needs none: it takes all results.`);
    }
    const refs = current.count ? await current.refs(0, current.count) : [];
    if (current.count > current.length) go({ shown: current.count }, { replace: true });
    selection.clear();
    select(refs);
  });
}

/** The references to act on, once the selection has caught up with the view. */
export async function selectedRefs() {
  if (!view.view) await currentResults();
  await changing;
  return [...selection.values()];
}

const inTurn = retrying((change) => {
  const done = changing.then(() => working(change()));
  changing = done.catch(() => {});
  return done;
});

/** Follow the pictures that have moved, and let go of those that are gone or no longer shown. */
async function reconcile() {
  const before = [...selection.values()];
  if (!before.length || view.view) return;
  if (results.error) return clearSelection();
  const { refs, missing } = await post("shown", { ids: before }, results.extent);
  if (!selection.size) return;
  for (const ref of before) selection.delete(idOf(ref));
  select(refs);
  if (missing.length) {
    warn(`${counted(missing.length, "selected picture")} left the library: ${listed(missing)}`);
  }
}

on("results", () => isLoading() || inTurn(reconcile));
on("view", () => {
  if (view.view !== section) clearSelection();
  section = view.view;
});
