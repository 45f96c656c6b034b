// Decides when the word is over, from the level of each block alone. Voicing plays no part, since
// an s has none.

export const BLOCK_S = 0.02;
const blocks = (seconds) => Math.round(seconds / BLOCK_S);

// Longer than a key's click.
const SPEECH = blocks(0.12);
// Longer than the closure of a stop, or a slow speaker's gap between syllables.
const PAUSE = blocks(0.7);
const PATIENCE = blocks(7);
const LONGEST = blocks(10);
const ABOVE_NOISE_DB = 10;
const BELOW_PEAK_DB = 38;
const QUIETEST_SPEECH_DB = -62;

export function levelDb(samples) {
  const mean = samples.reduce((sum, sample) => sum + sample, 0) / samples.length;
  const energy = samples.reduce((sum, sample) => sum + (sample - mean) ** 2, 0);
  return 10 * Math.log10(energy / samples.length + 1e-10);
}

// `before` holds the levels of the moments before the button was pressed, `since` those after.
// `onset` is the block of `since` at which speech began, or null.
export function findWord(before, since) {
  const sorted = [...before, ...since].sort((a, b) => a - b);
  const noise = sorted[Math.floor(0.1 * sorted.length)];
  const peak = Math.max(...since);
  const threshold = Math.max(noise + ABOVE_NOISE_DB, peak - BELOW_PEAK_DB, QUIETEST_SPEECH_DB);
  let run = 0;
  let onset = null;
  let lastSound = 0;
  since.forEach((level, index) => {
    run = level > threshold ? run + 1 : 0;
    if (run === SPEECH) onset ??= index + 1 - run;
    if (run >= 2) lastSound = index;
  });
  const paused = since.length - lastSound > PAUSE;
  const waiting = onset === null && since.length < PATIENCE;
  return { onset, over: since.length >= LONGEST || (paused && !waiting) };
}
