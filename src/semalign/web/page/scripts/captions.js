// Caption fields. What is typed in one is kept as a draft until the server has it.

import { $, button, h } from "./dom.js";
import { retrying } from "./model/events.js";
import { saveCaption } from "./model/history.js";

/** The unsaved texts, by item and by the caption that each replaces. They outlive a reload. */
const drafts = new Map(JSON.parse(sessionStorage.getItem("drafts")));

function setDraft(key, text) {
  if (text === undefined) drafts.delete(key);
  else drafts.set(key, text);
  sessionStorage.setItem("drafts", JSON.stringify([...drafts]));
}

/** The field for one of an item's captions, or with "" for a new one. Enter or leaving it saves. */
export function captionField(item, caption, place) {
  let saved = caption;
  let sent = null; // The text that is on its way to the server.
  const key = () => JSON.stringify([item.id, saved]);
  const name = caption ? `Caption ${place + 1}` : "Add a caption";
  const field = h("textarea", { value: drafts.get(key()) ?? caption, ariaLabel: name, placeholder: name, dir: "auto" });
  field.rows = 1 + Math.floor(field.value.length / 40); // For browsers that cannot fit a field to its text.

  const save = retrying(async () => {
    const typed = field.value.trim();
    if (typed === saved || typed === sent) return;
    sent = typed;
    try {
      await saveCaption(item.ref, typed, saved);
      setDraft(key(), undefined);
      saved = typed;
    } finally {
      sent = null;
      warning.hidden = !drafts.has(key());
    }
  });
  const warning = h("p.unsaved", { hidden: !drafts.has(key()) }, "Not saved yet", button("Save", save));

  field.oninput = () => setDraft(key(), field.value.trim() === saved ? undefined : field.value);
  field.onblur = save;
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    $("#facts").focus();
  };
  return [field, warning];
}

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());
