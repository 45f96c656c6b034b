// Raw samples from the microphone, with a pre-roll so that a word's first sound is never lost.

import { BLOCK_S, findWord, levelDb } from "./endpoint.js";

const PRE_ROLL_BLOCKS = 0.5 / BLOCK_S;
const NOISE_BLOCKS = 3 / BLOCK_S;

// Noise suppression takes an s for noise, and gain control and echo cancelling reshape it.
const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

export class Microphone {
  #context = new AudioContext();
  #stream;
  #recent = [];
  #take = null;

  // `onLevel` gets each block's level in dB and its peak; `onLost` is called if it is unplugged.
  async open(onLevel, onLost) {
    this.#stream = await navigator.mediaDevices.getUserMedia({ audio: RAW });
    this.#stream.getAudioTracks()[0].addEventListener("ended", onLost);
    await this.#context.audioWorklet.addModule("/static/capture.js");
    const capture = new AudioWorkletNode(this.#context, "capture");
    capture.port.onmessage = ({ data }) => onLevel(...this.#hear(data));
    // Some browsers run only what leads to the speakers; the node itself sends them silence.
    this.#context.createMediaStreamSource(this.#stream).connect(capture).connect(this.#context.destination);
    this.wake();
  }

  // Safari starts audio only in answer to a touch, and pauses it when the screen locks.
  wake() {
    if (this.#context.state !== "closed") this.#context.resume();
  }

  // Resolves to a WAV file once the word is over or `stop` is called, or to null on `cancel`.
  record() {
    this.wake();
    return new Promise((resolve) => {
      const samples = this.#recent.slice(-PRE_ROLL_BLOCKS).map((block) => block.samples);
      this.#take = { resolve, samples, before: this.#recent.map((block) => block.level), since: [] };
    });
  }

  get recordedSeconds() {
    return (this.#take?.since.length ?? 0) * BLOCK_S;
  }

  stop() {
    const { resolve, samples, before, since } = this.#take;
    const { onset } = findWord(before, since);
    // What came earlier than the word's own pre-roll is the key's click or the adult's question.
    const start = samples.length - since.length + (onset === null ? 0 : onset - PRE_ROLL_BLOCKS);
    resolve(wav(samples.slice(Math.max(0, start)), this.#context.sampleRate));
    this.#take = null;
  }

  cancel() {
    this.#take?.resolve(null);
    this.#take = null;
  }

  close() {
    this.cancel();
    this.#stream?.getTracks().forEach((track) => track.stop());
    if (this.#context.state !== "closed") this.#context.close();
  }

  #hear(samples) {
    const level = levelDb(samples);
    this.#recent = [...this.#recent.slice(1 - NOISE_BLOCKS), { samples, level }];
    if (this.#take) {
      this.#take.samples.push(samples);
      this.#take.since.push(level);
      if (findWord(this.#take.before, this.#take.since).over) this.stop();
    }
    return [level, samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0)];
  }
}

// Mono, 16 bits, at the microphone's own rate.
function wav(blocks, rateHz) {
  const bytes = 2 * blocks.reduce((count, block) => count + block.length, 0);
  const file = new DataView(new ArrayBuffer(44 + bytes));
  const text = (at, letters) => [...letters].forEach((c, i) => file.setUint8(at + i, c.charCodeAt(0)));
  text(0, "RIFF");
  file.setUint32(4, 36 + bytes, true);
  text(8, "WAVEfmt ");
  file.setUint32(16, 16, true);
  file.setUint16(20, 1, true); // PCM
  file.setUint16(22, 1, true); // Channels
  file.setUint32(24, rateHz, true);
  file.setUint32(28, 2 * rateHz, true); // Bytes a second
  file.setUint16(32, 2, true); // Bytes a sample
  file.setUint16(34, 16, true); // Bits a sample
  text(36, "data");
  file.setUint32(40, bytes, true);
  let at = 44;
  for (const block of blocks) {
    for (const sample of block) {
      file.setInt16(at, Math.max(-32768, Math.min(32767, Math.round(sample * 32768))), true);
      at += 2;
    }
  }
  return file.buffer;
}
