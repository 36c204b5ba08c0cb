// Building elements, and listening to keys. The library's text enters the page as text, never as HTML.

const SVG = "http://www.w3.org/2000/svg";

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** An element from "tag.class", its properties and its children. */
export function h(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length) element.classList.add(...classes);
  return fill(element, ...children);
}

/** Replace an element's children. Lists are flattened, and falsy children are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter(Boolean));
  return element;
}

/** As `fill`. If that removes the focused control, the one that now stands in its place takes the focus. */
export function refill(element, ...children) {
  const controls = () => $$("a, button, input, textarea", element);
  const place = controls().indexOf(document.activeElement);
  fill(element, ...children);
  if (place >= 0) (controls()[place] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/** Set the custom properties that the style sheets read, such as --ratio. */
export function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(`--${name}`, value);
  return element;
}

export function icon(name) {
  const use = document.createElementNS(SVG, "use");
  use.setAttribute("href", `icons.svg#${name}`);
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = true;
  return fill(svg, use);
}

export const button = (content, onclick) => h("button", { type: "button", onclick }, content);

export function iconButton(name, label, onclick, key) {
  const title = key ? `${label} (${key})` : label;
  return h(`button.bare.${name}`, { type: "button", ariaLabel: label, title, onclick }, icon(name));
}

/** A field for a label, which offers those in use. */
export function labelField(purpose, value = "") {
  const field = h("input", { name: "label", ariaLabel: purpose, placeholder: purpose, value });
  Object.assign(field, { required: true, autocomplete: "off", dir: "auto" });
  field.setAttribute("list", "known-labels");
  return field;
}

/** A click handler for a link, which leaves a click for a new tab to the browser. */
export const inPage = (action) => (event) => {
  if (event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action(event);
};

export const isTyping = ({ target }) => target.matches?.("input:not([type=checkbox]), textarea, select");

/** Run `actions[key]` for a key that is pressed alone, outside any field. Letters count in either case. */
export function onKeys(element, actions, applies = () => true) {
  element.addEventListener("keydown", (event) => {
    const action = actions[event.key] ?? actions[event.key?.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey || isTyping(event) || !applies(event)) return;
    event.preventDefault();
    action(event);
  });
}

export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action(event);
  };
  return form;
}
