// What every page with a form needs.

const DOUBLE_CLICK_MS = 2000;
let sentAt = -Infinity;

// Over Wi-Fi the next page can be slower than the second click.
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt < DOUBLE_CLICK_MS) event.preventDefault();
  else sentAt = event.timeStamp;
});
addEventListener("pageshow", () => (sentAt = -Infinity));

// Back then fetches a posted page anew, where the browser would show its own error.
history.replaceState(null, "", location.href);
