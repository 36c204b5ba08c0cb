// Showing the model's messages, one at a time, each with what can be done about it.

import { $, button, fill, h, iconButton } from "./dom.js";
import { on } from "./model/events.js";

const SECONDS = 6;
const box = $("#toast");
let timer;

const dismiss = () => box.togglePopover(false);

/** Whether a message is waiting for the user, which news of less weight should not replace. */
export const isWarning = () => box.matches(":popover-open") && !timer;

function offer([name, action]) {
  return button(name, () => {
    dismiss();
    action();
  });
}

/** Whatever is outside an open dialog cannot be clicked, so the message moves in and out with it. */
export function keepToastInReach() {
  const parent = $("dialog[open]") ?? document.body;
  if (box.parentElement === parent) return;
  const wasShown = box.matches(":popover-open");
  parent.append(box);
  box.togglePopover(wasShown);
}

on("message", ({ text, actions, stays }) => {
  const offers = Object.entries(actions).map(offer);
  fill(box, h("span", { dir: "auto" }, text), offers, iconButton("close", "Dismiss", dismiss));
  box.togglePopover(true);
  clearTimeout(timer);
  timer = stays ? null : setTimeout(dismiss, 1000 * SECONDS);
});
