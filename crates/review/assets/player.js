// An episode's frames: as a strip, and one at a time.
import { get, h, report } from "./page.js";

const thumbnail = ({ index, url }) => h("img", { src: url, alt: `frame ${index}`, title: `frame ${index}` });

/** The evenly spaced frames, which arrive after the page is shown. */
export function filmstrip(id) {
  const strip = h("div.film");
  get("frames", { id }).then((frames) => strip.append(...frames.map(thumbnail)), report);
  return strip;
}

export async function player({ id, frames: length, fps }) {
  const frames = await get("frames", { id, all: true });
  if (!frames.length) throw new Error("the release has no frames of this episode");
  const last = frames.length - 1;
  const screen = h("img.screen", { alt: "the current frame" });
  const caption = h("span.soft");
  const slider = h("input", { type: "range", max: last, ariaLabel: "frame", oninput: () => seek(slider.valueAsNumber) });
  let position, timer;

  function seek(to) {
    timer = clearTimeout(timer);
    slider.value = position = Math.max(0, Math.min(last, to));
    screen.src = frames[position].url;
    const some = frames.length < length ? `; ${frames.length} of its ${length} frames are here` : "";
    caption.textContent = `frame ${frames[position].index}${some}`;
  }

  function play(from) {
    seek(from);
    if (position === last) return;
    const seconds = (frames[position + 1].index - frames[position].index) / (fps || 5);
    timer = setTimeout(() => screen.isConnected && play(position + 1), 1000 * Math.min(seconds, 0.6));
  }

  const spread = new Set(Array.from({ length: 8 }, (_, k) => Math.floor((k * last) / 7)));
  const strip = h("div.film", [...spread].map((at) => Object.assign(thumbnail(frames[at]), { onclick: () => seek(at) })));
  const hints = h("p.soft", h("kbd", "← →"), "step  ", h("kbd", "Home End"), "ends  ", h("kbd", "Space"), "play");
  seek(last);
  return {
    element: h("div", screen, slider, caption, strip, hints),
    /** The frame on the screen. */
    start: () => frames[position].index,
    /** Where a span ends that includes the frame on the screen. */
    end: () => frames[position + 1]?.index ?? length,
    keys: {
      ArrowLeft: () => seek(position - 1),
      ArrowRight: () => seek(position + 1),
      Home: () => seek(0),
      End: () => seek(last),
      " ": () => (timer ? seek(position) : play(position === last ? 0 : position)),
    },
  };
}
