// Where each tile stands. The results fall into sections under headings: months, or likely and weaker.
//
// Every row has the same height and the same number of tiles, so any place can be found without
// fetching those before it. Within a row, the tiles share the width by their pictures' shapes.

import { dateTitle } from "./words.js";

const HEADING_HEIGHT = 52;
const CAPTION_HEIGHT = 46;
const PICTURE_HEIGHT = 185;
const TEXT_TILE = { width: 380, height: 132 };
const NARROW = 560;
const MAX_HEIGHT = 17_000_000; // Firefox's tallest element.

/** A picture's width over its height, within what a tile can show. */
const ratioOf = (item) => Math.min(Math.max(item?.width / item?.height || 1, 0.66), 1.8);

export class Layout {
  constructor(width, results) {
    const isTexts = results.query.target === "texts";
    const isNarrow = width < NARROW;
    this.width = width;
    this.items = results.items;
    this.gap = results.browses && !isTexts ? 4 : 10;
    this.isJustified = !isNarrow && !isTexts;

    const ratio = this.isJustified ? meanRatio(results.items.slice(0, 60)) : 1;
    const phoneColumns = results.browses ? 3 : 2;
    if (isTexts) this.columns = Math.max(1, Math.floor(width / TEXT_TILE.width));
    else this.columns = isNarrow ? phoneColumns : Math.round(width / (PICTURE_HEIGHT * ratio));
    this.tileWidth = (width + this.gap) / this.columns - this.gap;
    this.pictureHeight = isTexts ? TEXT_TILE.height : Math.round(this.tileWidth / ratio);
    this.tileHeight = this.pictureHeight + (results.browses || isTexts ? 0 : CAPTION_HEIGHT);
    this.pitch = this.tileHeight + this.gap;

    this.sections = [];
    this.length = 0;
    this.height = 0;
    for (const section of sectionsOf(results)) this.#append(section);
  }

  /** The rectangle of the tile at a place. */
  box(place) {
    const section = this.sections.findLast(({ first }) => first <= place);
    const row = Math.floor((place - section.first) / this.columns);
    const rowStart = section.first + row * this.columns;
    const widths = this.#widths(rowStart, Math.min(this.columns, section.end - rowStart));
    const before = widths.slice(0, place - rowStart);
    const left = before.reduce((sum, width) => sum + width + this.gap, 0);
    return { left, top: section.rowsTop + row * this.pitch, width: widths[before.length] };
  }

  sectionAt(top) {
    return this.sections.findLast((section) => section.top <= top) ?? this.sections[0];
  }

  /** The first place in the row at a height. */
  placeAt(top) {
    const section = this.sectionAt(top);
    if (!section) return 0;
    const row = Math.max(0, Math.floor((top - section.rowsTop) / this.pitch));
    return Math.min(section.end, section.first + row * this.columns);
  }

  /** The place in the same column of the row above (-1) or below (1), or the nearest to it. */
  neighbour(place, direction) {
    const rowStart = this.placeAt(this.box(place).top);
    const section = this.sections.findLast(({ first }) => first <= place);
    const beside = direction < 0 ? rowStart - 1 : Math.min(rowStart + this.columns, section.end);
    if (beside < 0 || beside >= this.length) return place;
    const { top } = this.box(beside);
    return Math.min(this.placeAt(top) + place - rowStart, this.sectionAt(top).end - 1);
  }

  #append({ count, ...names }) {
    const rowsTop = this.height + (names.title ? HEADING_HEIGHT : 0);
    const rows = Math.min(Math.ceil(count / this.columns), Math.floor((MAX_HEIGHT - rowsTop) / this.pitch));
    if (rows <= 0) return;
    const end = this.length + Math.min(count, rows * this.columns);
    this.sections.push({ ...names, first: this.length, end, top: this.height, rowsTop });
    this.length = end;
    this.height = rowsTop + rows * this.pitch;
  }

  #widths(first, count) {
    if (!this.isJustified) return Array(count).fill(this.tileWidth);
    const ratios = Array.from({ length: count }, (_, step) => ratioOf(this.items[first + step]));
    const filling = (this.width - this.gap * (count - 1)) / ratios.reduce((sum, ratio) => sum + ratio);
    const scale = count === this.columns ? filling : Math.min(filling, this.pictureHeight);
    return ratios.map((ratio) => ratio * scale);
  }
}

/** Rounded, so that a few new pictures do not change the height of every row. */
function meanRatio(items) {
  const mean = items.reduce((sum, item) => sum + ratioOf(item), 0) / items.length || 1;
  return Math.round(mean * 5) / 5;
}

function sectionsOf({ months, matches, length }) {
  if (months.some(({ month }) => month)) {
    return months.map(({ month, count }) => ({ month, title: dateTitle(month) || "No date", count }));
  }
  if (matches === null || matches >= length) return [{ count: length }];
  return [{ count: matches }, { title: "Weaker results", isLine: true, count: length - matches }];
}
