// Buttons that play a recording or print the page.

const player = new Audio();

export function play(url) {
  player.src = url;
  // Pressing another word interrupts this one, which is no error.
  player.play().catch(() => {});
}

export function stopPlaying() {
  player.pause();
}

document.addEventListener("click", ({ target }) => {
  const word = target.closest("[data-play]");
  if (word) play(word.dataset.play);
  if (target.closest("[data-print]")) print();
});
