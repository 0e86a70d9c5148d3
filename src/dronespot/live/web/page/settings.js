// A camera's threshold, smallest size, and zones to ignore, which are drawn on its live picture.

import { get, request } from "./api.js";
import { attempt } from "./banners.js";
import { cameras, streamView } from "./cameras.js";
import { $, setText } from "./dom.js";

const dialog = $("#settings");
const [board, form] = [$("svg", dialog), $("form", dialog)];

let camera = null;
let zones = []; // each a list of [x, y], in shares of the picture
let selected = null;
let isDrawing = false;
let dragged = null;

export async function openSettings(id) {
  const opening = (camera = { path: `cameras/${encodeURIComponent(id)}/settings` });
  const settings = await get(camera.path);
  if (camera !== opening) return;
  [zones, selected, isDrawing] = [settings.ignore_polygons, null, false];
  setText($("h2", dialog), cameras.find((known) => known.id === id)?.name ?? id);
  form.elements.threshold.value = settings.threshold ?? "";
  form.elements.threshold.placeholder = `${settings.default_threshold} by default`;
  form.elements.min_size.value = settings.min_size;
  $(".reset", form).hidden = !settings.changed;
  $("img", dialog).hidden = true;
  dialog.show();
  streamView($("img", dialog), id, () => camera === opening);
  render();
}

export function closeSettings() {
  camera = null;
  dialog.close();
}

function shape(name, attributes, data) {
  const element = document.createElementNS(board.namespaceURI, name);
  for (const entry of Object.entries(attributes)) element.setAttribute(...entry);
  return Object.assign(element, data);
}

function render() {
  const { width, height } = board.getBoundingClientRect();
  const shapes = zones.map((zone) => {
    const points = zone.map(([x, y]) => [x * width, y * height]).join(" ");
    const isOpen = zone === selected && isDrawing;
    return shape(isOpen ? "polyline" : "polygon", { points, class: zone === selected ? "selected" : "" }, { zone });
  });
  const handles = (selected ?? []).map((corner) => shape("circle", { cx: corner[0] * width, cy: corner[1] * height, r: 7 }, { corner }));
  board.replaceChildren(...shapes, ...handles);
  $(".finish", form).disabled = !isDrawing || selected.length < 3;
  $(".remove", form).disabled = !selected;
  const hint = selected ? "Drag the corners, or remove the zone." : "Tap the picture to draw a zone in which nothing raises an event.";
  setText($(".hint", dialog), isDrawing ? "Tap each corner, and the first one again to finish." : hint);
}

function pointOf(event) {
  const { left, top, width, height } = board.getBoundingClientRect();
  // Near an edge is on it, or a zone would leave a thin strip watched.
  const snapped = (share) => (share < 0.02 ? 0 : share > 0.98 ? 1 : Number(share.toFixed(4)));
  return [snapped((event.clientX - left) / width), snapped((event.clientY - top) / height)];
}

board.onpointerdown = (event) => {
  const { corner, zone } = event.target;
  if (isDrawing && corner === selected[0] && selected.length >= 3) isDrawing = false;
  else if (corner) dragged = corner;
  else if (isDrawing) selected.push((dragged = pointOf(event)));
  else if (zone) selected = zone;
  else {
    [selected, isDrawing] = [[(dragged = pointOf(event))], true];
    zones.push(selected);
  }
  board.setPointerCapture(event.pointerId);
  render();
};
board.onpointermove = (event) => {
  if (!dragged) return;
  dragged.splice(0, 2, ...pointOf(event));
  render();
};
board.onlostpointercapture = () => (dragged = null);
new ResizeObserver(render).observe(board);

$(".finish", form).onclick = () => {
  isDrawing = false;
  render();
};
$(".remove", form).onclick = () => {
  [zones, selected, isDrawing] = [zones.filter((zone) => zone !== selected), null, false];
  render();
};

async function send(options) {
  if (await attempt("save the settings", () => request(camera.path, options))) location.hash = "#/";
}

$(".reset", form).onclick = () => send({ method: "DELETE" });
form.onsubmit = (event) => {
  event.preventDefault();
  const { threshold, min_size } = form.elements;
  const json = {
    threshold: threshold.value === "" ? null : threshold.valueAsNumber,
    min_size: min_size.valueAsNumber,
    ignore_polygons: zones.filter((zone) => zone.length >= 3),
  };
  send({ method: "PATCH", json });
};
