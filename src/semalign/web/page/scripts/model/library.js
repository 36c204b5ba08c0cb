// What the server says of the library and of its scan, kept up to date by polling.

import { get, post } from "../api.js";
import { emit, retrying } from "./events.js";

const POLL_MILLISECONDS = 1500;

/** The answer of /api/index, once `isReady`. */
export const library = { isReady: false };
let version = null;

/** Ask for news. `byUser` says that this tab has just changed something itself. */
export async function check({ byUser = false } = {}) {
  const status = await get("status");
  emit("status", status);
  if (status.version === null || (status.version === version && !byUser)) return;
  Object.assign(library, await get("index"), { isReady: true });
  version = status.version;
  emit("library", { byUser });
}

export async function watch() {
  if (!document.hidden || !library.isReady) {
    await check().catch((error) => emit("status", { error: error.message }));
  }
  setTimeout(watch, POLL_MILLISECONDS);
}

export const rescan = retrying(async () => {
  emit("status", { ...(await post("rescan")), byUser: true });
  await check();
});
