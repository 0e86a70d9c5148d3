// Names come from users, so they only ever reach the page as textContent.

const PAGE = 24;
const $ = (selector, root = document) => root.querySelector(selector);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const cards = new Map();
let shownEvents = PAGE;
let muted = false;

async function call(path, options) {
  const response = await fetch(`api/${path}`, options);
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response;
}

const post = (path, body) => call(path, { method: "POST", headers: { "X-Dronespot": "1" }, body });

function card(template, key, prepare) {
  if (!cards.has(key)) {
    cards.set(key, $(template).content.firstElementChild.cloneNode(true));
    prepare(cards.get(key));
  }
  return cards.get(key);
}

function describe(element, state, badge, title, details) {
  element.dataset.state = state;
  $(".badge", element).textContent = badge;
  $("h3", element).textContent = title;
  $("p", element).textContent = details.join(" · ");
}

async function streamView(image, id) {
  for (;;) {
    if (!document.hidden) {
      const next = new Image();
      next.src = `api/cameras/${id}/view.jpg?at=${Date.now()}`;
      await next.decode().then(() => {
        next.alt = image.alt;
        image.replaceWith(next);
        image = next;
      }, () => pause(1000));
    }
    await pause(200);
  }
}

function showCamera(camera) {
  const element = card("#camera", `camera ${camera.id}`, (fresh) => {
    $("#cameras").append(fresh);
    streamView($("img", fresh), camera.id);
  });
  const state = !camera.online ? "offline" : camera.drone ? "drone" : "online";
  const details = camera.online
    ? [`${camera.fps} frames a second`, `${Math.round(1000 * camera.delay)} ms delay`]
    : [camera.fault || "connecting"];
  describe(element, state, state, camera.name, details);
}

function eventCard(event) {
  const files = `api/events/${event.id}`;
  const element = card("#event", event.id, (fresh) => {
    $("a", fresh).href = `${files}/snapshot.jpg`;
    $(".dismiss", fresh).onclick = () => post(`events/${event.id}/not-a-drone`).then(refresh);
    $(".play", fresh).onclick = () => {
      const video = Object.assign(document.createElement("video"), {
        src: `${files}/clip.mp4`, className: "screen", controls: true, autoplay: true, muted: true,
      });
      $(".screen", fresh).replaceWith(video);
    };
  });
  const image = $("img", element);
  const source = `${files}/snapshot.jpg?best=${event.score}-${event.drones}`;
  if (image && image.getAttribute("src") !== source) image.src = source;
  $(".play", element).hidden = !event.clip;
  $(".dismiss", element).hidden = event.dismissed;

  const lasting = event.end === null;
  const badge = event.dismissed ? "not a drone" : lasting ? "now" : `${Math.ceil(event.end - event.start)} s`;
  const when = new Date(1000 * event.start).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  const count = `${event.drones} drone${event.drones === 1 ? "" : "s"}`;
  describe(element, lasting ? "drone" : "past", badge, event.camera, [when, count, `score ${event.score.toFixed(2)}`]);
  return element;
}

function showEvents(events) {
  const list = $("#events");
  // Cards that are in place stay untouched, or a playing clip would stop.
  events.map(eventCard).forEach((element, index) => {
    if (list.children[index] !== element) list.insertBefore(element, list.children[index] ?? null);
  });
  while (list.children.length > events.length) list.lastElementChild.remove();
  for (const [key, element] of cards) if (!element.isConnected) cards.delete(key);
  $("#no-events").hidden = events.length > 0;
  $("#older").hidden = events.length < shownEvents;
}

async function refresh() {
  try {
    const health = await (await call("health")).json();
    health.cameras.forEach(showCamera);
    muted = 1000 * health.muted_until > Date.now();
    $("#mute").textContent = muted ? "Unmute" : "Mute for an hour";
    showEvents(await (await call(`events?limit=${shownEvents}`)).json());
    $("#status").textContent = "";
  } catch {
    $("#status").textContent = "dronespot does not answer. What is shown may be old.";
  }
}

async function tryFile(file) {
  if (!file) return;
  $("#drop-text").textContent = `Looking at ${file.name}…`;
  try {
    const result = await (await post("try", file)).blob();
    const shown = document.createElement(result.type.startsWith("video") ? "video" : "img");
    URL.revokeObjectURL($("#tried").firstChild?.src);
    $("#tried").replaceChildren(Object.assign(shown, { src: URL.createObjectURL(result), controls: true }));
    $("#drop-text").textContent = `${file.name} is shown below. Drop another to try it.`;
  } catch (error) {
    $("#drop-text").textContent = error.message;
  }
}

$("#mute").onclick = () => post(`mute?minutes=${muted ? 0 : 60}`).then(refresh);
$("#older").onclick = () => { shownEvents = Math.min(1000, shownEvents + PAGE); refresh(); };
$("#file").onchange = (event) => tryFile(event.target.files[0]);
$("#drop").ondragover = (event) => event.preventDefault();
$("#drop").ondrop = (event) => { event.preventDefault(); tryFile(event.dataTransfer.files[0]); };

for (;;) {
  await refresh();
  await pause(1000);
}
