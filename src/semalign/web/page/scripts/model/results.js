// The results of the view's query, fetched a page at a time.

import { get, working } from "../api.js";
import { counted } from "../words.js";
import { emit, on, warn } from "./events.js";
import { library } from "./library.js";
import { go, query, view } from "./view.js";

export const PAGE = 60;

class Results {
  query = query();
  /** By place, with holes where no page has been fetched. */
  items = [];
  /** How many items pass the filters. */
  total = 0;
  /** How many are likely matches, the liked ones among them; null if the search has no such end. */
  matches = null;
  /** Whether there is nothing to look for, but only filters. */
  browses = true;
  /** The places and dates that were read from the typed words. */
  typedFilters = [];
  /** `{month, count}` in the order of the results, if they are ordered by date. */
  months = [];
  /** The query's `like` and `unlike`, after following the pictures that have moved. */
  marks = null;
  error = null;
  #pages = new Map();

  /** The query as the server's routes take it. */
  get parameters() {
    return { ...this.query, sort: this.query.sort || "auto", keep_liked: true };
  }

  /** How many are on show. A ranking grows as the user asks for more. */
  get length() {
    if (this.browses) return this.total;
    if (this.months.length) return this.matches;
    return Math.min(this.total, Number(view.shown) || PAGE);
  }

  /** The one count: the heading gives it, "Select" takes that many, and so does an export. */
  get count() {
    return this.browses ? this.total : (this.matches ?? this.length);
  }

  /** The parameters for all that is counted or on show. Nothing else can be selected. */
  get extent() {
    return { ...this.parameters, k: Math.max(this.count, this.length, 1) };
  }

  /** Fetch the first page, the timeline, and what is seen at a place. */
  async open(place) {
    const pages = [0, place, place && place + PAGE].map((near) => this.load(near));
    const [months] = await Promise.all([get("timeline", this.parameters), ...pages]);
    this.months = months;
    // In a large library a ranking estimates its matches, where the timeline has counted them.
    if (months.length && !this.browses) this.matches = months.reduce((sum, { count }) => sum + count, 0);
  }

  /** Fetch, once, the page that holds a place. */
  load(place) {
    const offset = place - (place % PAGE);
    if (!this.#pages.has(offset)) this.#pages.set(offset, this.#fetch(offset));
    return this.#pages.get(offset);
  }

  /** The references of the results from one place up to another. */
  refs(first, end) {
    return get("refs", { ...this.parameters, offset: first, k: end - first });
  }

  /** The place of an item, or -1. */
  async placeOf(id) {
    const place = this.items.findIndex((item) => item?.id === id);
    return place >= 0 ? place : ((await get("place", { ...this.extent, id })) ?? -1);
  }

  async #fetch(offset) {
    try {
      const answer = await get("results", { ...this.parameters, k: PAGE, offset });
      if (offset === 0) {
        this.total = answer.total;
        this.matches = answer.matches;
        this.browses = answer.browses;
        this.typedFilters = answer.typed_filters;
        this.marks = answer.marks;
      }
      for (const [step, item] of answer.results.entries()) this.items[offset + step] = item;
    } catch (error) {
      this.#pages.delete(offset);
      throw error;
    }
  }
}

/** Those on show. Importers see each new value. */
export let results = new Results();
/** Those that were last asked for, which may not have arrived. */
let asked = null;
let arrival = Promise.resolve();
/** Whether the library has changed since the results on show were fetched. */
export let isOutdated = false;

export const isLoading = () => asked !== results;

/** Resolves once the results on show are those of the view and of the library as it is now. */
export async function currentResults() {
  if (isOutdated) reload({ inPlace: true });
  while (isLoading()) await arrival;
  return results;
}

/** Fetch the results anew. `inPlace` says that the query is the same, and the user stays put. */
export function reload({ inPlace }) {
  const fresh = new Results();
  asked = fresh;
  isOutdated = false;
  emit("results", { inPlace });
  arrival = arrive(fresh, inPlace);
}

async function arrive(fresh, inPlace) {
  try {
    await working(fresh.open(history.state?.place ?? 0));
  } catch (error) {
    Object.assign(fresh, { error, total: 0, matches: null, browses: true });
  }
  if (asked !== fresh) return;
  // Only a list with an end can be ordered by date.
  if (view.sort && !fresh.browses && fresh.matches === null) {
    go({ sort: "" }, { replace: true });
    return reload({ inPlace });
  }
  results = fresh;
  if (fresh.marks) followMarks(fresh);
  emit("results", { inPlace });
}

/** Keep the address true to marked pictures that were renamed or removed. */
function followMarks({ query: asking, marks }) {
  const lost = asking.like.length + asking.unlike.length - marks.like.length - marks.unlike.length;
  if (lost) warn(`${counted(lost, "marked picture")} left the library, and the search goes on without.`);
  Object.assign(asking, marks);
  go(marks, { replace: true });
}

function update() {
  if (!library.isReady || view.view) return;
  if (JSON.stringify(asked?.query) !== JSON.stringify(query())) reload({ inPlace: false });
  else if (isOutdated && !view.item) reload({ inPlace: true });
}

on("view", update);
on("library", ({ byUser }) => {
  isOutdated = true;
  // A ranking must not change under a reader's eyes, unless by their own edit.
  const isBeingRead = !results.browses && history.state?.place > 0 && !byUser;
  if (!isBeingRead) update();
});
