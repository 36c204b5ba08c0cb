// Review: one suggested label at a time, answered by key. A picture's copies share its answer.

import { get, latest } from "./api.js";
import { $, button, fill, h, labelField, onKeys, onSubmit } from "./dom.js";
import { on, warn } from "./model/events.js";
import { addLabel, done, skip, store, undo } from "./model/history.js";
import { library } from "./model/library.js";
import { go, view } from "./model/view.js";
import { thumbnail } from "./tile.js";
import { chance, counted, quoted } from "./words.js";

const BATCH = 10; // The model learns from the answers between two batches.
const MAX_ASKED = 500;
const EXAMPLES = 4;
const card = $("#question");
const ask = latest();
let queue = [];
let queuedFor = null; // The typed classes that the queue was made for; null outside Review.
let unsaved = Promise.resolve();

const classes = () => view.classes.split(",").map((name) => name.trim());
const refsOf = (question) => [question.ref, ...question.copies];
const large = (question) => ({ ...question, image: question.large });
const notice = (...content) => fill(card, h("p.empty", {}, content));

async function load() {
  notice("Choosing what to ask…");
  await unsaved;
  const skipped = new Set(done.filter((step) => step.isSkip).map((step) => step.question.id));
  try {
    const k = Math.min(BATCH + skipped.size, MAX_ASKED);
    const suggestions = await ask("review", { classes: classes(), k });
    // Undo may have put a question back meanwhile.
    if (!queue.length) queue = suggestions.filter(({ id }) => !skipped.has(id));
    show();
  } catch (error) {
    notice(error.message, button("Try again", load));
  }
}

function show() {
  if (!queue.length) {
    const hasLabels = library.labels.length > 0 || view.classes;
    return notice(
      hasLabels ? "Nothing is left to review." : "Name some labels above, and pictures are suggested for them.",
    );
  }
  const [question, next] = queue;
  const { id, text, label, confidence, copies } = question;
  const examples = h("div.examples");
  showExamples(examples, question).catch(() => {}); // The question stands without them.
  // The card takes the focus, so that a second Enter answers nothing.
  if (card.contains(document.activeElement)) card.focus({ preventScroll: true });
  fill(
    card,
    thumbnail(large(question)),
    h("h3", { dir: "auto" }, `${label}?`, confidence !== null && h("small", {}, `${chance(confidence)} likely`)),
    h("p.actions", {}, answers(question)),
    library.writable && otherLabelForm(),
    h("p.text", { dir: "auto" }, text || id, copies.length > 0 && `, and ${counted(copies.length, "copy", "copies")}`),
    examples,
  );
  if (next) new Image().src = next.large;
}

function answers({ runner_up: second }) {
  const keyed = (key, text) => button([h("span", {}, text), h("kbd", { ariaHidden: true }, key)], KEYS[key]);
  if (!library.writable) return keyed("s", "Skip");
  const yes = Object.assign(keyed("y", "Yes"), { className: "primary" });
  return [
    yes,
    keyed("n", "No"),
    second && keyed("2", `No, ${second}`),
    keyed("0", "None of these"),
    keyed("s", "Skip"),
  ];
}

function otherLabelForm() {
  const field = labelField("Add another label");
  const add = (question) => addLabel(refsOf(question), field.value.trim(), question);
  return onSubmit(h("form", {}, field), () => field.value.trim() && answer(add));
}

/** Pictures that have the label already, for a name such as "Anjou" that means little by itself. */
async function showExamples(strip, { label, filter }) {
  const { results } = await get("results", { where: filter, k: EXAMPLES });
  const examples = results.map((item) => thumbnail(item));
  if (examples.length) fill(strip, h("small", {}, `Labelled ${label}`), examples);
}

/** Go on to the next question at once, and come back to this one if its answer cannot be saved. */
function answer(save) {
  const question = queue.shift();
  if (!question) return;
  unsaved = save(question).catch((error) => {
    warn(`Your answer was not saved. ${error.message}`);
    putBack(question);
  });
  if (queue.length) show();
  else load();
}

function putBack(question) {
  queue = [question, ...queue.filter(({ id }) => id !== question.id)];
  show();
}

function decide(kind, label, said) {
  if (!label || !library.writable) return;
  const name = (question) => () => `${said} ${quoted(label)} for ${question.name}`;
  answer((question) => store("edits", { ids: refsOf(question), kind, value: label }, name(question), question));
}

function rejectAll(question) {
  const name = () => `Rejected every label for ${question.name}`;
  return store("review/none", { ids: refsOf(question), classes: classes() }, name, question);
}

const KEYS = {
  y: () => decide("accept", queue[0]?.label, "Accepted"),
  n: () => decide("reject", queue[0]?.label, "Rejected"),
  2: () => decide("accept", queue[0]?.runner_up, "Accepted"),
  0: () => library.writable && answer(rejectAll),
  s: () => answer(skip),
  l: () => $("input", card)?.focus(),
  u: undo,
};

function update() {
  const wanted = view.view === "review" && library.isReady ? view.classes : null;
  if (wanted === queuedFor) return;
  queuedFor = wanted;
  queue = [];
  $("#classes input").value = view.classes;
  if (wanted !== null) load();
}

on("view", update);
on("library", update);
on("history", ({ step: { question }, isUndo }) => {
  if (!question || view.view !== "review") return;
  if (isUndo) putBack(question);
  else if (queue[0]?.id === question.id && queue[0].label === question.label) answer(async () => {}); // Redone.
});
onKeys(document, KEYS, ({ repeat }) => view.view === "review" && !view.item && !repeat);
onSubmit($("#classes"), ({ target }) => {
  go({ classes: target.elements.classes.value.trim() });
  card.focus();
});
