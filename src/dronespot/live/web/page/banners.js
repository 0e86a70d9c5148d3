// Faults, mutes and failed requests. They float over the page, so that nothing under them shifts.

import { $, setText, showList } from "./dom.js";

const groups = new Map();

/** Replaces a group's banners. Each has a `text`, a `tone`, and perhaps a `button` and its `action`. */
export function showBanners(group, banners) {
  groups.set(group, banners);
  const items = [...groups.values()].flat().map((banner) => ({ ...banner, key: banner.text, template: "#banner" }));
  const list = $("#banners");
  showList(list, items, (element, { text, tone, button = "", action }) => {
    element.dataset.tone = tone;
    setText($("span", element), text);
    setText($("button", element), button);
    Object.assign($("button", element), { hidden: !button, onclick: action });
  });
  document.body.style.setProperty("--banners", `${list.offsetHeight}px`);
}

/** Does the work, and if that fails says so. It gives whether the work was done. */
export async function attempt(what, work) {
  const clear = () => showBanners("request", []);
  try {
    await work();
    clear();
    return true;
  } catch (error) {
    showBanners("request", [{ text: `Could not ${what}. ${error.message}`, tone: "bad", button: "Close", action: clear }]);
    return false;
  }
}
