// One event, large: its clip with the drone boxed and magnified, and what can be done with it.

import { address, get, request } from "./api.js";
import { attempt } from "./banners.js";
import { $, clock, dayName, duration, pause, setText } from "./dom.js";
import { describe, showVerdict, shownEvents, updateEvent } from "./timeline.js";

const MAX_GAP = 3; // seconds between two sightings across which a box is moved
const dialog = $("#detail");
const [video, still, overlay, lens] = ["video", "img", ".boxes", ".magnified"].map((part) => $(part, dialog));

let current = null;
let sightings = [];

export async function openEvent(id) {
  const opening = (current = { id });
  const files = `events/${encodeURIComponent(id)}`;
  const event = await get(files);
  sightings = await get(`${files}/boxes.json`);
  if (current !== opening) return;
  still.src = $(".snapshot", dialog).href = address(`${files}/snapshot.jpg`);
  Object.assign($(".download", dialog), { href: address(`${files}/clip.mp4?original=true`), hidden: !event.clip });
  showStill(event.clip ? "Loading the clip…" : "This event has no clip.");
  if (event.clip) video.src = address(`${files}/clip.mp4`);
  else video.removeAttribute("src");
  show(event);
  dialog.show();
  follow(opening, files);
}

export function closeEvent() {
  current = null;
  video.removeAttribute("src");
  video.load();
  dialog.close();
}

/** Keeps a lasting event's words true. */
async function follow(opening, files) {
  while (current === opening && opening.isLasting) {
    await pause(2);
    const event = await get(files).catch(() => null);
    if (event && current === opening) show(event);
  }
}

function show(event) {
  updateEvent(event);
  if (current?.id !== event.id) return;
  current.isLasting = event.end === null;
  const length = current.isLasting ? "going on" : duration(event.end - event.start);
  setText($("h2", dialog), event.camera);
  setText($(".bar p", dialog), `${dayName(event.start)}, ${clock(event.start)} · ${length} · ${describe(event)}`);
  showVerdict(dialog, event, show);

  const events = shownEvents();
  const neighbours = {
    newer: events.findLast((other) => other.start > event.start),
    older: events.find((other) => other.start < event.start),
  };
  for (const [name, neighbour] of Object.entries(neighbours)) {
    if (neighbour) $(`.${name}`, dialog).href = `#/events/${neighbour.id}`;
    else $(`.${name}`, dialog).removeAttribute("href");
  }
  $(".delete", dialog).disabled = current.isLasting;
  $(".delete", dialog).onclick = () =>
    confirm("Delete this event with its clip, for good?") &&
    attempt("delete the event", async () => {
      await request(`events/${event.id}`, { method: "DELETE" });
      updateEvent({ ...event, deleted: true });
      location.hash = "#/";
    });
}

function showStill(note) {
  [still.hidden, video.hidden, overlay.hidden, lens.hidden] = [false, true, true, true];
  setText($("figcaption", dialog), note);
}

/** The boxes at a time in the clip, in shares of the picture. */
function boxesAt(time) {
  const next = sightings.findIndex((sighting) => sighting.time >= time);
  const [before, after] = next < 0 ? [sightings.at(-1)] : [sightings[next - 1], sightings[next]];
  if (before?.boxes.length === 1 && after?.boxes.length === 1 && after.time - before.time < MAX_GAP) {
    const share = (time - before.time) / (after.time - before.time);
    return [before.boxes[0].map((value, n) => value + share * (after.boxes[0][n] - value))];
  }
  return [before, after].find((sighting) => Math.abs(sighting?.time - time) < 0.3)?.boxes ?? [];
}

function draw(_, { mediaTime }) {
  video.requestVideoFrameCallback(draw);
  const [width, height] = [video.videoWidth, video.videoHeight];
  const inPixels = ([x1, y1, x2, y2]) => [x1 * width, y1 * height, (x2 - x1) * width, (y2 - y1) * height];
  const boxes = boxesAt(mediaTime).map(inPixels);

  const scale = (devicePixelRatio * video.clientWidth) / width;
  Object.assign(overlay, { width: scale * width, height: scale * height }); // which clears it
  const pen = Object.assign(overlay.getContext("2d"), { strokeStyle: "#ff453a", lineWidth: 2 * devicePixelRatio });
  const margin = 3 * pen.lineWidth;
  for (const [x, y, w, h] of boxes) {
    pen.strokeRect(scale * x - margin, scale * y - margin, scale * w + 2 * margin, scale * h + 2 * margin);
  }

  if (!sightings.length) return;
  const nearest = sightings.find((sighting) => sighting.time >= mediaTime) ?? sightings.at(-1);
  const [x, y, w, h] = boxes[0] ?? inPixels(nearest.boxes[0]);
  const side = Math.min(2 * Math.max(w, h) + 24, width, height);
  const within = (centre, limit) => Math.min(Math.max(centre - side / 2, 0), limit - side);
  lens.getContext("2d").drawImage(video, within(x + w / 2, width), within(y + h / 2, height), side, side, 0, 0, lens.width, lens.height);
}

video.onloadedmetadata = () => {
  [still.hidden, video.hidden, overlay.hidden, lens.hidden] = [true, false, false, !sightings.length];
  setText($("figcaption", dialog), sightings.length ? "Magnified" : "");
  video.currentTime = Math.max(0, (sightings[0]?.time ?? 0) - 1);
  video.play().catch(() => {}); // a browser may want a press first
};
video.onerror = () => current && showStill("The clip cannot be played.");
addEventListener("keydown", ({ key, target }) => {
  const link = { ArrowLeft: ".newer", ArrowRight: ".older" }[key];
  if (link && dialog.open && target !== video) $(link, dialog).click();
});
video.requestVideoFrameCallback(draw);
