// What the address's fragment shows, and keeping it fresh.

import { attempt } from "./banners.js";
import { cameras, refreshCameras } from "./cameras.js";
import { closeEvent, openEvent } from "./detail.js";
import { $, pause } from "./dom.js";
import { showModels } from "./model.js";
import { closeSettings, openSettings } from "./settings.js";
import { offerCameras, refreshTimeline } from "./timeline.js";
import "./trial.js";

async function route() {
  const [, place, id] = location.hash.split("/");
  const screen = ["try", "model"].includes(place) ? place : "watch";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== screen;
  for (const link of $("nav").children) link.ariaCurrent = link.hash === `#/${screen === "watch" ? "" : screen}` ? "page" : null;
  if (place !== "events" || !id) closeEvent();
  closeSettings();

  if (place === "model") attempt("list the models", showModels);
  const open = id && { events: openEvent, cameras: openSettings }[place];
  if (open && !(await attempt("open this link", () => open(id)))) location.replace("#/");
  // The dialogs are not modal, since the banners must stay above them and within reach.
  $("header").inert = $("#watch").inert = Boolean($("dialog[open]"));
}

async function keep(refresh, seconds) {
  for (;;) {
    await pause(seconds);
    if (!document.hidden) await refresh();
  }
}

const leave = () => $("dialog[open]") && (location.hash = "#/");
for (const button of document.querySelectorAll(".close")) button.onclick = leave;
addEventListener("keydown", ({ key }) => key === "Escape" && leave());
addEventListener("click", ({ target }) => target.contains($("header")) && leave()); // beside a dialog
addEventListener("hashchange", route);

await Promise.all([refreshCameras(), refreshTimeline()]);
route();
keep(refreshCameras, 1);
keep(() => {
  offerCameras(cameras.map((camera) => camera.name));
  return refreshTimeline();
}, 1.5);
