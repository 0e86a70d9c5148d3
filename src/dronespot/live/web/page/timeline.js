// Events and outages by day. What is new waits behind a button while the user is among the cards.

import { address, get, query, request } from "./api.js";
import { attempt, showBanners } from "./banners.js";
import { $, clock, dayName, duration, midnight, moment, setText, showList } from "./dom.js";

const PAGE = 48;
const filters = $("#filters");
const list = $("#events");

let shown = new Map(); // events and outages by id
let waiting = new Map();
let oldest = Infinity; // the time back to which they are loaded
let touched = -Infinity;
let generation = 0; // of the filters, so that a late answer is dropped

export const shownEvents = () => sorted().filter((item) => !item.fault && !item.deleted);

export function describe(event) {
  const words = [event.drones > 1 && `${event.drones} drones`, `score ${event.score.toFixed(2)}`, !event.announced && "no alert"];
  return words.filter(Boolean).join(" · ");
}

export function updateEvent(event) {
  if (shown.has(event.id)) shown.set(event.id, event);
  render();
}

/** Wires "Drone" and "Not a drone" under `root`. A second press takes the verdict back. */
export function showVerdict(root, event, onChange = updateEvent) {
  for (const button of root.querySelectorAll("[data-mark]")) {
    const isGiven = event.verdict === button.dataset.mark;
    button.setAttribute("aria-pressed", isGiven);
    button.title = isGiven ? "Press again to undo" : "";
    button.onclick = () =>
      attempt("keep the verdict", async () => {
        await request(`events/${event.id}/${button.dataset.mark}`, { method: isGiven ? "DELETE" : "POST" });
        onChange(await get(`events/${event.id}`));
      });
  }
}

export function offerCameras(cameras) {
  const select = filters.elements.camera;
  const known = new Set([...select.options].map((option) => option.value));
  select.append(...cameras.filter((name) => !known.has(name)).map((name) => new Option(name, name)));
}

export async function refreshTimeline() {
  const page = await load();
  if (!page) return;
  for (const item of page.items) (shown.has(item.id) ? shown : waiting).set(item.id, item);
  if (oldest === Infinity) oldest = page.oldest;
  if (shown.size && isInUse()) render();
  else admit();
}

function isInUse() {
  const isPointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
  return isPointedAt || performance.now() - touched < 30_000 || list.getBoundingClientRect().top < 0;
}

/** A page of events that began before `until`, with the outages among them. */
async function load(until) {
  const asked = generation;
  const { camera, verdict, day } = Object.fromEntries(new FormData(filters));
  const after = day ? new Date(`${day}T00:00`) / 1000 : undefined;
  const before = until ?? (day ? midnight(after, 1) : undefined);
  try {
    const events = await get(`events?${query({ limit: PAGE, camera, verdict, before, after })}`);
    let reached = events.length === PAGE ? events.at(-1).start : undefined;
    const span = query({ limit: PAGE, camera, before, after: reached ?? after });
    const outages = verdict ? [] : await get(`outages?${span}`);
    if (outages.length === PAGE) reached = Math.max(reached ?? -Infinity, outages.at(-1).start);
    showBanners("timeline", []);
    const items = [...events, ...outages].filter((item) => !(item.start < reached));
    return asked === generation ? { items, oldest: reached ?? -Infinity } : null;
  } catch (error) {
    showBanners("timeline", [{ text: `Events cannot be loaded. ${error.message}`, tone: "bad" }]);
    return null;
  }
}

function admit() {
  if (waiting.size >= PAGE) return reload(); // there may be a gap behind them
  shown = new Map([...shown, ...waiting]);
  waiting = new Map();
  render();
}

async function reload() {
  generation += 1;
  const page = await load();
  if (!page) return;
  [shown, waiting, oldest] = [new Map(page.items.map((item) => [item.id, item])), new Map(), page.oldest];
  render();
}

async function loadOlder() {
  const page = await load(oldest);
  if (!page) return;
  for (const item of page.items) shown.set(item.id, item);
  oldest = page.oldest;
  render();
}

const sorted = () => [...shown.values()].sort((a, b) => b.start - a.start);

function render() {
  const days = new Map();
  for (const item of sorted()) {
    const key = String(midnight(item.start));
    if (!days.has(key)) days.set(key, { key, template: "#day", items: [] });
    days.get(key).items.push({ ...item, key: item.id, template: item.fault ? "#outage" : "#event" });
  }
  showList(list, [...days.values()], showDay);
  offerCameras([...new Set(shownEvents().map((event) => event.camera))]);

  const isFiltered = [...new FormData(filters).values()].some(Boolean);
  $("[type=reset]", filters).disabled = !isFiltered;
  setText($("#no-events"), isFiltered ? "No event matches these filters." : "No drone has been seen yet.");
  $("#no-events").hidden = shownEvents().length > 0 || oldest !== -Infinity;
  $("#older").hidden = !Number.isFinite(oldest);
  $("#fresh").hidden = !waiting.size;
  setText($("#fresh"), `Show ${waiting.size} new`);
}

function showDay(section, { key, items }) {
  const [start, end] = [Number(key), midnight(Number(key), 1)];
  setText($("h3", section), dayName(start));
  showList($(".grid", section), items, (element, item) => (item.fault ? showOutage : showEvent)(element, item));
  const marks = items.map((item) => {
    const mark = document.createElement("i");
    const until = Math.min(end, item.end ?? Date.now() / 1000);
    mark.className = item.fault ? "gap" : item.verdict;
    mark.style.left = `${(100 * (item.start - start)) / (end - start)}%`;
    mark.style.width = `${(100 * Math.max(0, until - item.start)) / (end - start)}%`;
    return mark;
  });
  $(".strip", section).replaceChildren(...marks);
}

function showOutage(row, { start, end, fault }) {
  const until = end === null ? "now" : `${moment(end, start)} (${duration(end - start)})`;
  setText($("b", row), `${clock(start, "short")} to ${until}`);
  setText($("span", row), fault);
}

function showEvent(card, event) {
  const isLasting = event.end === null;
  card.dataset.state = event.deleted ? "deleted" : event.verdict;
  card.dataset.lasting = isLasting;
  card.inert = Boolean(event.deleted);
  $(".screen", card).href = `#/events/${event.id}`;
  for (const name of ["thumbnail", "close-up"]) {
    const image = $(`.${name}`, card);
    const source = String(address(`events/${event.id}/${name}.jpg?${event.score}-${event.drones}-${isLasting}`));
    image.onerror = image.onload = ({ type }) => image.classList.toggle("missing", type === "error");
    if (image.src !== source) image.src = source;
  }
  setText($(".badge", card), event.deleted ? "deleted" : isLasting ? "now" : duration(event.end - event.start));
  setText($("h4", card), event.camera);
  setText($("p", card), `${clock(event.start)} · ${describe(event)}`);
  showVerdict(card, event);
}

list.onpointerdown = () => (touched = performance.now());
filters.onchange = reload;
filters.onreset = () => setTimeout(reload); // the fields are cleared after this event
filters.onsubmit = (event) => event.preventDefault();
$("#older").onclick = loadOlder;
$("#fresh").onclick = () => {
  admit();
  filters.scrollIntoView({ behavior: "smooth" });
};
