// Trying the model on a file.

import { request } from "./api.js";
import { $, counted } from "./dom.js";

const MAX_BYTES = 100e6;

function say(text, tone = "") {
  $("#outcome").textContent = text;
  $("#outcome").dataset.tone = tone;
}

async function tryFile(file) {
  if (!file) return;
  URL.revokeObjectURL($("#tried").firstChild?.src);
  $("#tried").replaceChildren();
  if (file.size > MAX_BYTES) return say(`${file.name} is over the limit of ${MAX_BYTES / 1e6} MB.`, "bad");
  say(`Looking at ${file.name}…`);
  try {
    const { body, headers } = await request("try", { method: "POST", body: file, read: "blob", seconds: 600 });
    const { drones, score, frames, at_limit } = JSON.parse(headers.get("X-Dronespot-Found"));
    const isVideo = body.type.startsWith("video");
    const found = drones ? `${counted(drones, "drone")}, best score ${score.toFixed(2)}` : "no drone";
    say(`${file.name}: ${found}${isVideo ? `, in ${at_limit ? "its first " : ""}${counted(frames, "frame")}` : ""}.`);
    const result = document.createElement(isVideo ? "video" : "img");
    $("#tried").append(Object.assign(result, { src: URL.createObjectURL(body), controls: true }));
  } catch (error) {
    say(`${file.name} could not be searched. ${error.message}`, "bad");
  }
}

$("#file").onchange = ({ target }) => {
  tryFile(target.files[0]);
  target.value = ""; // so that the same file can be tried again
};
$("#drop").ondragover = (event) => event.preventDefault();
$("#drop").ondrop = (event) => {
  event.preventDefault();
  tryFile(event.dataTransfer.files[0]);
};
