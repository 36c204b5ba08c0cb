// The picture or video of the detail view.

import { route } from "./api.js";
import { $, fill, h, styled } from "./dom.js";
import { framed } from "./tile.js";
import { clock } from "./words.js";

const media = $("#media");
let staged = null; // What is on the stage, which is not drawn again: a video would start over.

/** Show an item, or nothing. `box` and `time` say where it matched. */
export function showMedia(item) {
  const isAway = Boolean(item?.offline || item?.problem);
  const content = item && JSON.stringify([item.id, item.image, item.box, isAway]);
  if (content === staged) return;
  staged = content;
  const playing = $("video", media);
  playing?.removeAttribute("src");
  playing?.load(); // This ends its download, and with that its conversion.
  if (!item?.image) fill(media);
  else fill(media, item.kind === "video" && !isAway ? player(item) : picture(item));
}

/** The thumbnail shows at once, and stays if the file cannot be had. */
function picture(item) {
  const frame = styled(framed(item, item.image, item.text), { pixels: item.width || 384 });
  const full = h("img.full", { alt: "", src: item.preview });
  full.onerror = () => (full.getAttribute("src") === item.large ? full.remove() : full.setAttribute("src", item.large));
  $("img", frame).after(full);
  return frame;
}

/** Plays from the moment that matched. If the browser lacks the codec, the server converts the rest. */
function player(item) {
  const start = item.time ?? 0;
  const video = h("video", { controls: true, autoplay: true, playsInline: true, poster: item.image });
  video.ariaLabel = item.id;
  video.src = `${item.original}#t=${start}`;
  const holder = h("div.player", {}, video);
  const convert = () => {
    video.onloadedmetadata = null;
    video.onerror = () => fill(holder, picture(item));
    holder.append(seeker(video, item, start));
  };
  video.onerror = convert;
  // A browser that knows the sound's codec but not the picture's reports no error.
  video.onloadedmetadata = () => video.videoWidth || convert();
  return holder;
}

/** A converted stream cannot seek, so this slider asks for another that starts elsewhere. */
function seeker(video, item, firstStart) {
  const slider = h("input", { type: "range", ariaLabel: "Play from", max: item.duration ?? 0, step: 0.1 });
  const time = h("span");
  let start;
  const playFrom = (seconds) => {
    start = seconds;
    slider.value = seconds;
    video.src = route("playback", { id: item.ref, start });
  };
  video.ontimeupdate = () => {
    if (!slider.matches(":active")) slider.value = start + video.currentTime;
    time.textContent = `${clock(slider.valueAsNumber)} / ${clock(item.duration ?? 0)}`;
  };
  slider.onchange = () => playFrom(slider.valueAsNumber);
  playFrom(firstStart);
  return h("p.seeker", {}, slider, time);
}
