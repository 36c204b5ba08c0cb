// How the model tells the page that something has changed. The model itself touches no element.
//
//   view       The address has changed (view.js).
//   results    The results on show have changed, or others are being fetched (results.js).
//   selection  The selection has changed (selection.js).
//   history    A step was done, undone or redone (history.js).
//   library    The index or the edits have changed (library.js).
//   status     There is news of the scan (library.js).
//   message    Something should be said to the user: {text, actions, stays}.

const events = new EventTarget();

export function on(name, listener) {
  events.addEventListener(name, (event) => listener(event.detail));
}

export function emit(name, detail = {}) {
  events.dispatchEvent(new CustomEvent(name, { detail }));
}

/** Say something in passing. `actions` maps the names of buttons to what they do. */
export function say(text, actions = {}) {
  emit("message", { text, actions, stays: false });
}

/** Say something that stays until it is dismissed. */
export function warn(text, actions = {}) {
  emit("message", { text, actions, stays: true });
}

/** The same action, which says why it failed and offers to try again. */
export function retrying(action) {
  async function attempt(...values) {
    try {
      return await action(...values);
    } catch (error) {
      warn(error.message, error.isFinal ? {} : { "Try again": () => attempt(...values) });
    }
  }
  return attempt;
}
