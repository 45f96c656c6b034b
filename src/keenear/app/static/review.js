// The therapist's review: each judgement is saved at once, and the child's verdicts follow.

import { play } from "./buttons.js";
import { post, tell } from "./request.js";

const fields = [...document.querySelectorAll(".target select")];
const saved = new Map(fields.map((field) => [field, field.value]));
const problem = document.getElementById("problem");
// One at a time, so that quick keys reach the server in the order in which they were pressed.
let queue = Promise.resolve();

const takeUrl = (field) => field.closest(".take").dataset.url;

function showVerdicts(verdicts) {
  for (const tag of document.querySelectorAll("#verdicts .tag")) {
    const { verdict, label } = verdicts[tag.dataset.series];
    tag.dataset.verdict = verdict;
    tag.querySelector("span").textContent = label;
  }
}

function save(field) {
  const judgement = field.value;
  queue = queue.then(async () => {
    try {
      showVerdicts(await post(`${takeUrl(field)}/judgement`, { target: field.dataset.index, judgement }));
      saved.set(field, judgement);
      tell(problem);
    } catch (error) {
      field.value = saved.get(field);
      tell(problem, error.message);
    }
  });
}

function judgementFor(key, { program, target, counterparts }) {
  const [s, sz, soft] = counterparts.split(" ");
  const keys = { enter: program, 1: target, 2: s, 3: sz, 4: soft };
  return { ...keys, 5: "distorted", 6: "omitted", 7: "unclear", 0: "" }[key];
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const field = event.currentTarget;
  const key = event.key.toLowerCase();
  const move = (by) => fields[fields.indexOf(field) + by]?.focus();
  const judgement = judgementFor(key, field.dataset);
  if (key === "p") {
    play(`${takeUrl(field)}/audio`);
  } else if (key === "j" || key === "k") {
    move(key === "j" ? 1 : -1);
  } else if (judgement === undefined) {
    return;
  } else if (!event.repeat) {
    field.value = judgement;
    save(field);
    if (judgement) move(1);
  }
  event.preventDefault();
}

for (const field of fields) {
  field.addEventListener("change", () => save(field));
  field.addEventListener("keydown", onKey);
}
(fields.find((field) => !field.value) ?? fields[0])?.focus();
