// Small helpers. Names come from users, so they only ever reach the page as textContent.

export const $ = (selector, root = document) => root.querySelector(selector);
export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Makes the children match the items. Those that stay are not moved, so they keep their focus. */
export function showList(parent, items, update) {
  const old = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const keys = new Set(items.map((item) => item.key));
  for (const [key, child] of old) if (!keys.has(key)) child.remove();
  items.forEach((item, index) => {
    const element = old.get(item.key) ?? $(item.template).content.firstElementChild.cloneNode(true);
    element.dataset.key = item.key;
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
    update(element, item, !old.has(item.key));
  });
}

const dateOf = (seconds) => new Date(1000 * seconds);
export const clock = (seconds, timeStyle = "medium") => dateOf(seconds).toLocaleTimeString([], { timeStyle });
export const midnight = (seconds, days = 0) => dateOf(seconds).setHours(24 * days, 0, 0, 0) / 1000;

export function dayName(seconds) {
  const now = Date.now() / 1000;
  if (midnight(seconds) === midnight(now)) return "Today";
  if (midnight(seconds) === midnight(now, -1)) return "Yesterday";
  return dateOf(seconds).toLocaleDateString([], { dateStyle: "full" });
}

/** A time of day, with its date unless that is the date of `near`. */
export function moment(seconds, near = Date.now() / 1000) {
  if (midnight(seconds) === midnight(near)) return clock(seconds, "short");
  return dateOf(seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}
