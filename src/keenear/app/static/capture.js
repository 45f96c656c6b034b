// Runs on the audio thread, and hands the microphone's samples to the page in blocks of 20 ms.

const BLOCK_SAMPLES = Math.round(0.02 * sampleRate);

class Capture extends AudioWorkletProcessor {
  block = new Float32Array(BLOCK_SAMPLES);
  filled = 0;
  energies = [];

  process([channels]) {
    // The channel that has been the strongest lately: a mean would halve a one-sided microphone.
    channels.forEach((channel, index) => {
      const energy = channel.reduce((sum, sample) => sum + sample * sample, 0);
      this.energies[index] = 0.999 * (this.energies[index] ?? 0) + energy;
    });
    const strongest = this.energies[1] > 4 * this.energies[0] ? 1 : 0;
    for (const sample of channels[strongest] ?? []) {
      this.block[this.filled++] = sample;
      if (this.filled === BLOCK_SAMPLES) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
