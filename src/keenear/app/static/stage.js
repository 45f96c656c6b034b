// The picture test: the microphone check, then one picture at a time, then the goodbye.

import { play, stopPlaying } from "./buttons.js";
import { Microphone } from "./microphone.js";
import { post, tell } from "./request.js";

const HEARD_DB = -45;
const CLIPPED_PEAK = 0.98;
const LOUD_NOTICE_MS = 2000;
// A child's double tap must not end the take that it began.
const SHORTEST_TAKE_S = 0.8;
// Nor may a double click skip two pictures.
const SHORTEST_SKIP_MS = 500;

const byId = (id) => document.getElementById(id);
const setup = JSON.parse(byId("setup").textContent);
const button = byId("record");
const microphone = new Microphone();
// Loaded ahead, so that the next picture appears the moment the server names it.
const pictures = new Map(setup.pictures.map((src) => [src, Object.assign(new Image(), { src })]));

let step = setup.step;
let state = "ready"; // Or "recording", or "sending".
let resend = null;
let loudAt = -Infinity;
let skippedAt = -Infinity;
let heard = false;

function open(section) {
  for (const id of ["check", "play", "done"]) byId(id).hidden = id !== section;
}

function focusControl() {
  (button.hidden ? byId("file") : button).focus();
}

function show(next) {
  step = next;
  if (step.done) {
    microphone.close();
    open("done");
    byId("done").querySelector("h1").focus();
    return;
  }
  const picture = pictures.get(step.picture) ?? Object.assign(new Image(), { src: step.picture });
  picture.alt = step.word;
  byId("frame").replaceChildren(picture);
  byId("word").textContent = step.word;
  byId("cheer").textContent = step.cheer;
  byId("hint").textContent = step.hint;
  // The test may grow, but the child never sees the bar go back.
  byId("progress").value = Math.max(byId("progress").value, step.progress);
  if (!step.hint) byId("repeating").checked = byId("repeating").defaultChecked;
  byId("last").classList.toggle("absent", !step.last);
  byId("last-word").textContent = step.last?.word ?? "";
  byId("last-repeated").checked = step.last?.repeated ?? false;
  byId("play").dataset.turn = step.turn;
  open("play");
  focusControl();
}

// A recording that could not be saved stays in the page, to be sent again.
async function send(action, recording) {
  state = "sending";
  const answer = { turn: step.turn, word: step.word, repeated: byId("repeating").checked };
  const start = performance.now();
  try {
    show(await post(`${setup.url}/${action}`, answer, recording));
    performance.measure("next-picture", { start });
    resend = null;
    tell(byId("problem"));
  } catch (error) {
    resend = recording instanceof ArrayBuffer ? () => send(action, recording) : null;
    tell(byId("problem"), error.message);
  }
  byId("resend").hidden = !resend;
  state = "ready";
}

async function record() {
  if (state === "recording" && microphone.recordedSeconds > SHORTEST_TAKE_S) microphone.stop();
  if (state !== "ready") return;
  state = "recording";
  stopPlaying();
  button.setAttribute("aria-pressed", "true");
  byId("cheer").textContent = byId("cheer").dataset.listening;
  const recording = await microphone.record();
  button.setAttribute("aria-pressed", "false");
  byId("cheer").textContent = step.cheer;
  if (recording) await send("takes", recording);
  else if (state === "recording") state = "ready";
}

function showLevel(levelDb, peak) {
  if (byId("check").hidden) {
    if (state === "recording") button.style.setProperty("--level", Math.max(0, 1 + levelDb / 50));
    return;
  }
  const meter = byId("meter");
  meter.value = Math.max(levelDb, meter.value - 1.5);
  heard ||= levelDb > HEARD_DB;
  if (peak > CLIPPED_PEAK) loudAt = performance.now();
  const verdict = performance.now() - loudAt < LOUD_NOTICE_MS ? "loud" : heard ? "good" : "quiet";
  const status = byId("level-state");
  if (status.textContent !== status.dataset[verdict]) status.textContent = status.dataset[verdict];
}

function explain(error) {
  const { denied, missing } = byId("no-microphone").dataset;
  microphone.close();
  tell(byId("no-microphone"), error.name === "NotAllowedError" ? denied : missing);
  byId("level").hidden = byId("begin").hidden = true;
  if (!step.done) open("check");
}

byId("begin").addEventListener("click", () => {
  microphone.wake();
  show(step);
});
byId("use-files").addEventListener("click", () => {
  microphone.close();
  button.hidden = true;
  byId("upload").hidden = false;
  show(step);
});
byId("file").addEventListener("change", async ({ target }) => {
  if (state === "ready" && target.files.length) await send("takes", target.files[0]);
  target.value = "";
});
byId("skip").addEventListener("click", ({ timeStamp }) => {
  if (timeStamp - skippedAt < SHORTEST_SKIP_MS) return;
  skippedAt = timeStamp;
  microphone.cancel();
  if (state !== "sending") send("skip");
});
byId("resend").addEventListener("click", () => state === "ready" && resend());
byId("replay").addEventListener("click", () => {
  microphone.cancel();
  play(`/takes/${step.last.id}/audio`);
});
byId("last-repeated").addEventListener("change", ({ target }) => {
  post(`/takes/${step.last.id}/repeated`, { repeated: target.checked }).catch((error) => {
    target.checked = !target.checked;
    tell(byId("problem"), error.message);
  });
});
// After a mouse click the space bar should record, not press that control again.
document.querySelector(".adult").addEventListener("click", ({ detail }) => {
  if (detail) setTimeout(focusControl);
});
button.addEventListener("click", record);
document.addEventListener("keydown", (event) => {
  const elsewhere = event.target.closest("button, input");
  if (event.code !== "Space" || elsewhere || byId("play").hidden || button.hidden) return;
  event.preventDefault();
  if (!event.repeat) record();
});
document.addEventListener("pointerup", () => microphone.wake());

microphone.open(showLevel, explain).then(() => {
  byId("begin").disabled = false;
  if (byId("check").hidden) microphone.close();
  else byId("begin").focus();
}, (error) => byId("check").hidden || explain(error));
