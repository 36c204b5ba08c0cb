// The timeline's scrubber: a slider over the whole height of the results, with a tick for each year.

import { $, fill, h, styled } from "./dom.js";

const TICK_PIXELS = 20;
const RESTING_MILLISECONDS = 1500;
const scrubber = $("#scrubber");
const slider = $("input", scrubber);
let ticked; // The layout that the ticks stand for.
let resting;

/** `top` is the height in the layout that the screen starts at, which `scrollToHeight` changes. */
export function showScrubber(layout, top, scrollToHeight) {
  const isTimeline = layout.sections.length > 1 && layout.sections[0].month !== undefined;
  scrubber.hidden = !isTimeline || layout.height < innerHeight;
  if (scrubber.hidden) return;
  if (ticked !== layout) showTicks(layout);

  slider.max = layout.height;
  // The last screenful cannot be scrolled to the top, but a dragged slider may still go there.
  if (!slider.matches(":active")) slider.value = top;
  slider.ariaValueText = layout.sectionAt(slider.valueAsNumber).title;
  $("output", scrubber).textContent = slider.ariaValueText;
  styled(scrubber, { at: slider.valueAsNumber / layout.height });
  slider.oninput = () => {
    scrollToHeight(slider.valueAsNumber);
    showScrubber(layout, slider.valueAsNumber, scrollToHeight);
  };
  slider.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const next = layout.sections[layout.sections.indexOf(layout.sectionAt(top + 1)) + step];
    if (next) scrollToHeight(next.top);
  };
}

/** Each year where it starts, unless that would cover the one before. */
function showTicks(layout) {
  ticked = layout;
  const ticks = [];
  for (const { month, top } of layout.sections) {
    const tick = { year: month.slice(0, 4), at: top / layout.height };
    const last = ticks.at(-1);
    const hasRoom = !last || (tick.at - last.at) * scrubber.clientHeight > TICK_PIXELS;
    if (tick.year && tick.year !== last?.year && hasRoom) ticks.push(tick);
  }
  fill(
    $("div", scrubber),
    ticks.map(({ year, at }) => styled(h("span", {}, year), { at })),
  );
}

addEventListener("scroll", () => {
  scrubber.classList.add("moving");
  clearTimeout(resting);
  resting = setTimeout(() => scrubber.classList.remove("moving"), RESTING_MILLISECONDS);
});
