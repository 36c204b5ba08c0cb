// Talking to the server. The browser sends the token, in a cookie.

import { sentence } from "./words.js";

const NO_TOKEN = "This page needs its key. Open the whole address that semalign serve printed.";
let awaited = 0;

/** A query string. A list repeats its name, and empty values are left out. */
export function parameters(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  return new URLSearchParams(pairs.filter(([, value]) => value));
}

export const route = (name, values = {}) => `api/${name}?${parameters(values)}`;
export const get = (name, values) => ask(route(name, values));

export function post(name, body = {}, values = {}) {
  if (body instanceof Blob) return ask(route(name), { method: "POST", body });
  const headers = { "Content-Type": "application/json" };
  return ask(route(name, values), { method: "POST", headers, body: JSON.stringify(body) });
}

/** Show that the page is working until the promise settles. */
export async function working(promise) {
  awaited += 1;
  document.body.classList.add("working");
  try {
    return await promise;
  } finally {
    awaited -= 1;
    document.body.classList.toggle("working", awaited > 0);
  }
}

/** Makes a `get` whose answer never comes if it has been called again since. */
export function latest() {
  let calls = 0;
  return async (name, values) => {
    calls += 1;
    const call = calls;
    const answer = get(name, values);
    await Promise.allSettled([working(answer)]);
    return call === calls ? answer : new Promise(() => {});
  };
}

/** An error `isFinal` if the same request would be refused again. */
async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer. Is semalign serve still running?");
  });
  if (response.ok) return response.json();
  if (response.status === 401) throw new Error(NO_TOKEN);
  const { detail = response.statusText } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(sentence(detail)), { isFinal: response.status < 500 });
}
