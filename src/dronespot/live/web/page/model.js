// Switching the model, and the command that trains one on the user's verdicts.

import { get, query, request } from "./api.js";
import { attempt } from "./banners.js";
import { $, counted } from "./dom.js";

export async function showModels() {
  const { current, choices, crops, train } = await get("models");
  const buttons = choices.map((name) => {
    const button = Object.assign(document.createElement("button"), { textContent: name });
    button.setAttribute("aria-pressed", name === current);
    button.onclick = async () => {
      button.disabled = true;
      await attempt("switch the model", async () => {
        await request(`model?${query({ name })}`, { method: "POST", seconds: 120 });
        await showModels();
      });
      button.disabled = false;
    };
    return button;
  });
  $("#choices").replaceChildren(...buttons);
  $("#crops").textContent = train
    ? `Your verdicts have kept ${counted(crops.drones, "crop")} of drones, and ${crops.negatives} of other things.`
    : "Mark events as “Drone” or “Not a drone”. Their crops are kept for training.";
  $("#train").hidden = !train;
  $("#train pre").textContent = train;
}
