"""Twelve ways in which fine-tuning these models is known to go wrong, one test for each."""

import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

from keenear.core.errors import KeenearError
from keenear.core.manifest import read_manifest
from keenear.tonal.ctc_recogniser import CtcRecogniser
from keenear.tonal.curriculum import Stage
from keenear.tonal.error_rates import character_errors
from keenear.tonal.pieces import cut_pieces
from keenear.tonal.text import normalise
from keenear.tonal.transcriber import Request, Transcriber
from keenear.training.recipe import read_recipe
from keenear.training.tonal import run
from keenear.training.tonal.job import TonalJob, clips_of
from keenear.training.tonal.whisper_recogniser import WhisperRecogniser

PLAIN = "curriculum.order=none"


@pytest.fixture
def with_rows(toy, tmp_path, save):
    """The toy manifest, and after it, from line 44, training rows of these samples and texts."""

    def write(*clips):
        lines = [
            f"{save(tmp_path / f'extra{n}.wav', samples)}\t{text}\ta\tzul\ttrain\ttoy\n"
            for n, (samples, text) in enumerate(clips)
        ]
        (tmp_path / "more.tsv").write_text(toy.read_text("utf-8") + "".join(lines), "utf-8")
        return tmp_path / "more.tsv"

    return write


def test_1_a_clip_with_fewer_frames_than_labels_is_listed_and_a_nan_loss_stops_the_run(
    settings, with_rows, chirp, train, tmp_path, monkeypatch
):
    samples = chirp("ame")[0]  # About 30 frames once trimmed.
    rows = read_manifest(with_rows((samples, "am" * 10), (samples, "m" * 20)))
    plan = run.plan(read_recipe("tonal-w2v-bert", settings("w2v-bert")), rows)
    [rejected] = plan.rejected
    assert "line 45" in rejected
    assert "for 39 labels" in rejected

    loss = TonalJob.loss
    monkeypatch.setattr(TonalJob, "loss", lambda *arguments: loss(*arguments) * torch.nan)
    with pytest.raises(KeenearError, match="not finite at step 1"):
        train("w2v-bert", tmp_path / "run", PLAIN)


def test_2_a_very_short_clip_and_an_overlong_label_are_found_before_step_one(
    settings, with_rows, chirp
):
    speech = chirp(" ".join(["ame"] * 12))[0]
    rows = read_manifest(with_rows((speech[4000:4400], "a"), (speech, "ṱa" * 120)))
    short, long = run.plan(read_recipe("tonal-whisper", settings("whisper")), rows).rejected
    assert "lasts only 0.03 s" in short
    assert "485 tokens, over Whisper's 448" in long


def test_3_doubled_letters_survive_training_decoding_and_scoring(model, chirp, save, tmp_path):
    path = save(tmp_path / "doubled.wav", chirp("mme nna")[0])
    assert Transcriber(CtcRecogniser(model)).transcribe(path).text == "mme nna"
    assert character_errors(normalise("Mme nna"), "me na") == (2, 7)


def test_4_the_normaliser_keeps_marks_and_inner_apostrophes_and_is_stated(cli, model, toy):
    typed = "T\u032dhoho, D\u032d N\u032d L\u032d N\u0307 S\u030c: ‘N’wana’!"
    assert normalise(typed) == normalise(typed, True) == "ṱhoho ḓ ṋ ḽ ṅ š n'wana"
    _, printed, _ = cli("evaluate", "--model", model, "--manifest", toy, "--split", "transfer")
    assert "apostrophes inside a word are kept" in printed


def test_5_whispers_stand_in_language_is_stored_and_forced(whisper, settings, toy):
    folder, trained = whisper
    assert json.loads((folder / "model.json").read_text())["network"]["whisper"]["stand_in"] == "sw"
    recogniser, fed = WhisperRecogniser(folder), []
    hook = recogniser.network.decoder.embed_tokens.register_forward_pre_hook
    hook(lambda _, tokens: fed.append(tokens[0][0].tolist()))
    inputs = trained.feeder.inputs(trained.data.splits["dev"][0].clips)
    recogniser.network(torch.tensor([[7]]), torch.tensor([1]), **inputs)
    Transcriber(recogniser).transcribe(read_manifest(toy)[0].file)
    prompt = [257, 259, 260, 261]  # Start, Swahili, transcribe, no time stamps.
    assert fed[:2] == [[*prompt, 7], prompt]
    tables = read_recipe("tonal-whisper", settings("whisper", "whisper.stand_in=zu"))
    with pytest.raises(KeenearError, match=r"no token <\|zu\|>"):
        run.plan(tables, read_manifest(toy))


def test_6_audio_past_30_s_is_split_with_its_transcript(
    train, model, with_rows, chirp, tmp_path, monkeypatch
):
    sentences = ["mme nna ṱa", "ame naṱe ema", "ema ṱa mme", "nna ame naṱe"] * 5
    samples = np.concatenate([np.pad(chirp(text)[0], (0, 4000)) for text in sentences])
    assert len(samples) > 35 * 16_000
    manifest = with_rows((samples, " ".join(sentences)), (samples, "ma" * 2000))
    seen, init = [], TonalJob.__init__

    def watch(job, feeder, examples, *rest):
        seen.extend(own[0] for own in examples if own[0].row.line > 43)
        init(job, feeder, examples, *rest)

    monkeypatch.setattr(TonalJob, "__init__", watch)
    changes = [PLAIN, f"curriculum.scorer='{model}'", "data.piece_s=[0.5, 3]"]
    train("whisper", tmp_path / "run", *changes, manifest=manifest)
    assert [clip.text for clip in seen] == sentences
    log = (tmp_path / "run" / "train.log").read_text("utf-8")
    assert "into 20 clips; 0.01 hours were lost" in log
    assert "line 45: The recording is too short for its transcript" in log

    assert "wrong places" not in log
    # Without a scoring model one is trained on the short clips, here for too few steps.
    train("w2v-bert", tmp_path / "own", PLAIN, changes[-1], manifest=manifest)
    log = (tmp_path / "own" / "train.log").read_text("utf-8")
    assert "scoring model on 30 clips" in log
    assert "may be cut in the wrong places" in log

    pieces = list(cut_pieces(tmp_path / "extra0.wav", (15, 30)))
    assert max(len(piece.samples) for piece in pieces) <= 30 * 16_000
    assert pieces[-1].end_s == len(samples) / 16_000


def test_7_whispers_loss_has_one_start_token_and_counts_each_end_token(train, families, tmp_path):
    trained = train("whisper", tmp_path, "zero_shot=true")
    network, clips = trained.feeder.network.eval(), clips_of(trained.data.splits["dev"][:2])
    labels = [network.text.encode(clip.text) for clip in clips]
    assert len(labels[0]) != len(labels[1])
    assert max(labels[0]) < network.text.end
    inputs = trained.feeder.inputs(clips)
    padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(own) for own in labels], True, 256)
    ours = network(padded, torch.tensor([len(own) for own in labels]), **inputs)

    theirs, costs = transformers.WhisperModel.from_pretrained(families["whisper"]), []
    for features, own in zip(inputs["features"], labels, strict=True):
        tokens = torch.tensor([[257, 259, 260, 261, *own]])
        states = theirs(features.T[None], decoder_input_ids=tokens).last_hidden_state[0, 3:]
        logits = states @ theirs.decoder.embed_tokens.weight[:257].T
        costs += torch.nn.functional.cross_entropy(
            logits, torch.tensor([*own, 256]), reduction="none"
        )
    torch.testing.assert_close(ours, torch.stack(costs).mean())


def test_8_a_looping_whisper_is_stopped_trimmed_and_counted(
    whisper, chirp, save, tmp_path, monkeypatch
):
    recogniser = WhisperRecogniser(whisper[0])
    network = recogniser.network
    path = save(tmp_path / "clip.wav", chirp("mme nna ame")[0])

    def transcribe(tokens):
        script = iter(tokens)
        monkeypatch.setattr(network, "_logits", lambda _: torch.eye(257)[None, [next(script)]])
        return Transcriber(recogniser).transcribe(path)

    looping = transcribe(network.text.encode("ame" + " na" * 200))
    assert (looping.text, looping.loops) == ("ame na", 1)
    reduplicated = transcribe([*network.text.encode("ṱa ṱa ṱa"), network.text.end])
    assert (reduplicated.text, reduplicated.loops) == ("ṱa ṱa ṱa", 0)
    first, second, _ = reduplicated.words
    assert first.start_s < first.end_s <= second.start_s


def test_whisper_keeps_no_convolution_for_each_length(whisper, chirp, save, tmp_path):
    transcriber = Transcriber(WhisperRecogniser(whisper[0]))
    clip = save(tmp_path / "clip.wav", chirp("mme nna ame")[0])
    with torch.profiler.profile() as profile:
        list(transcriber.transcribe_all([Request(clip)] * 2))
    operations = {event.key for event in profile.key_averages()}
    assert "aten::convolution" in operations
    assert "aten::mkldnn_convolution" not in operations


def test_9_a_reloaded_mms_keeps_its_adapter_head_and_vocabulary(train, families, tmp_path):
    lora = ["encoder.unfrozen_layers=0", "lora.rank=2"]
    trained = train("mms", tmp_path, PLAIN, *lora)
    [clip] = trained.data.splits["dev"][0].clips
    [before] = trained.feeder.log_probs([clip])
    run.publish(trained.feeder, trained.data, trained.plan, {}, tmp_path)

    key = "encoder.layers.0.adapter_layer.linear_1.weight"
    zulu = load_file(families["mms"] / "adapter.zul.safetensors")[f"wav2vec2.{key}"]
    assert load_file(tmp_path / "weights.safetensors")[f"encoder.model.{key}"].equal(zulu)
    reloaded = CtcRecogniser(tmp_path)
    assert reloaded.vocabulary == ("<blank>", " ", "a", "e", "m", "n", "ṱ")
    [piece] = cut_pieces(clip.row.file, reloaded.settings.piece_s)
    np.testing.assert_allclose(reloaded.log_probs(piece.samples), before, atol=1e-4)
    with pytest.raises(KeenearError, match="English adapter"):
        train("mms", tmp_path / "other", "mms_adapter=''")


def test_10_a_model_that_emits_only_blanks_says_so(train, model, tmp_path):
    changes = [PLAIN, "training={steps=6, validate_every=3, learning_rate=1e-9}"]
    feeder = (trained := train("w2v-bert", tmp_path, *changes)).feeder
    assert "Step 3, dev: WER" in (tmp_path / "train.log").read_text("utf-8")
    feeder.network.head.tokens.bias.data[0] = 100
    clips = [[clip] for clip in clips_of(trained.data.splits["train"])]
    stages = [Stage(1, 5, (0,))]
    _, line = TonalJob(feeder, clips, stages, trained.data.splits["dev"]).validate("cpu")
    assert "blank frames 100.0%" in line
    assert "writes nothing yet" in line
    assert "writes nothing" not in (model / "train.log").read_text("utf-8").split("dev: WER")[-1]


@pytest.mark.parametrize("family", ["w2v-bert", "whisper"])
def test_11_a_run_resumed_in_its_second_stage_equals_an_unbroken_one(
    train, family, tmp_path, monkeypatch
):
    changes = ["training={steps=9, checkpoint_every_s=0}", "ctc.mask_frames=0.2"]
    changes += ["data.augmented_copies=1", "augment.speed=[0.9, 1.1]"]
    unbroken = train(family, tmp_path / "a", *changes).feeder.network.state_dict()
    batch = TonalJob.batch

    def fail(job, step, *rest):
        if step == 4:
            raise MemoryError
        return batch(job, step, *rest)

    monkeypatch.setattr(TonalJob, "batch", fail)
    with pytest.raises(MemoryError):
        train(family, tmp_path / "b", *changes)
    monkeypatch.undo()
    resumed = train(family, tmp_path / "b", *changes).feeder.network.state_dict()
    torch.testing.assert_close(resumed, unbroken, atol=0, rtol=0)
    after = (tmp_path / "b" / "train.log").read_text("utf-8").split("Resuming after step 4")[1]
    assert [f"Stage {n} of 3" in after for n in (1, 2, 3)] == [False, True, True]


@pytest.mark.parametrize("family", ["w2v-bert", "mms", "whisper"])
def test_12_a_transcript_does_not_depend_on_its_batch_mates(train, family, tmp_path):
    head = ["head={local_mixers=1, post_encoder_layers=1, width=8, heads=2}"]
    changes = [PLAIN, "tone.frame_pitch=true", "training.batch_s=20", *head]
    feeder = (trained := train(family, tmp_path, *changes)).feeder
    clips = clips_of(trained.data.splits["dev"][:4])
    assert len({clip.duration_s for clip in clips}) > 1
    assert list(feeder.hear(clips)) == [next(feeder.hear([clip])) for clip in clips]
    together, frames = feeder.network.encode(**feeder.inputs(clips))
    for clip, hidden, count in zip(clips, together, frames, strict=True):
        [alone], _ = feeder.network.encode(**feeder.inputs([clip]))
        torch.testing.assert_close(hidden[:count], alone, atol=1e-4, rtol=0)
