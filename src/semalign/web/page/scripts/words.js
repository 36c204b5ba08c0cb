// Numbers, names and filters, as the page says them.

const NAMES_LISTED = 3;
const COLUMN_TITLES = {
  accepted_suggestions: "Accepted suggestions",
  camera: "Camera",
  city: "City",
  country: "Country",
  date: "Date",
  folder: "Folder",
  kind: "Kind",
  label: "Label",
  people: "People",
  rating: "Rating",
  source: "Source",
  split: "Split",
  state: "State",
};

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
/** Rounding must not turn a probability into a certainty. */
export const chance = (probability) => percent(Math.min(Math.max(probability, 0.01), 0.99));
export const quoted = (text) => `“${text}”`;
export const fileName = (path) => path.split(/[\\/]/).at(-1);
export const sentence = (text) => text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));

/** The columns that semalign fills have titles. A source's own keep their names. */
export const columnTitle = (column) => (Object.hasOwn(COLUMN_TITLES, column) ? COLUMN_TITLES[column] : column);

export function listed(names) {
  const more = names.length - NAMES_LISTED;
  return names.slice(0, NAMES_LISTED).join(", ") + (more > 0 ? ` and ${number(more)} more` : "");
}

export function fileSize(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Seconds as a player shows them, such as 1:07. */
export function clock(seconds) {
  const time = new Date(1000 * seconds).toISOString().slice(11, 19);
  return time.replace(/^(00:)?0?/, "");
}

/** A month such as 2021-06 or a day such as 2021-06-30, in words. Any other text stays as it is. */
export function dateTitle(text, { withYear = true } = {}) {
  const date = new Date(text);
  if (!/^\d{4}(-\d\d){1,2}$/.test(text) || Number.isNaN(date.getTime())) return text;
  const day = text.length > 7 ? "numeric" : undefined;
  const year = withYear ? "numeric" : undefined;
  return date.toLocaleDateString("en-GB", { day, month: "long", year, timeZone: "UTC" });
}

export function filterTitle({ column, sign, value }) {
  const shown = column === "date" ? dateTitle(value) : value;
  return `${columnTitle(column)}${sign === "=" ? ":" : ` ${sign}`} ${shown || "none"}`;
}
