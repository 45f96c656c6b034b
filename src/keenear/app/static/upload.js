// Forms that send one file: a roster, or the picture of a word.

import { post, tell } from "./request.js";

const PICTURE_PIXELS = 800;

// Redrawing makes any picture a small PNG, without a photo's location or other metadata.
async function smallPng(file) {
  const bitmap = await createImageBitmap(file);
  const scale = Math.min(1, PICTURE_PIXELS / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale));
  canvas.getContext("2d").drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/png" });
}

async function send(form) {
  const { file, ...fields } = Object.fromEntries(new FormData(form));
  const { upload, badPicture } = form.dataset;
  const refuse = () => Promise.reject(new Error(badPicture));
  const body = badPicture ? await smallPng(file).catch(refuse) : file;
  const reply = await post(upload, { ...fields, file: file.name }, body);
  sessionStorage.setItem("message", reply.message);
  location.assign(reply.url);
}

const form = document.querySelector("[data-upload]");
form.addEventListener("submit", (event) => {
  event.preventDefault();
  send(form).catch((error) => tell(form.querySelector(".problem"), error.message));
});

tell(document.getElementById("message"), sessionStorage.getItem("message") ?? "");
sessionStorage.removeItem("message");
