import json

import numpy as np
import onnx
import pytest
import torch
import transformers

from keenear.core.model_folder import ONNX_FILE, ModelInfo
from keenear.core.runtime import OnnxRecogniser
from keenear.networks.ctc_model import CtcModel
from keenear.networks.encoders import ConformerEncoder, WhisperEncoder, build_encoder, read_config
from keenear.networks.layers import attend, valid_frames
from keenear.networks.shapes import HeadSettings, LoraSettings
from keenear.networks.tuning import choose_trainable, merge_lora
from keenear.training.batches import pad
from keenear.training.checkpoint import trainable
from keenear.training.export import export_onnx, load_weights, quantise, save_weights
from keenear.training.graphs import trace
from keenear.training.screening.job import ctc_costs

CLIPS = [np.random.default_rng(n).normal(0, 0.1, n).astype("f") for n in (6_100, 11_000)]
HEAD = HeadSettings(post_encoder_layers=1, width=8, heads=2, feed_forward=8, local_mixers=1)


def network_on(folder, unfrozen=1):
    torch.manual_seed(0)
    encoder = build_encoder(read_config(str(folder)), str(folder), window=8)
    choose_trainable(encoder, unfrozen, LoraSettings(rank=2))
    return CtcModel(encoder, 5, HEAD)


def take_steps(network):
    optimiser = torch.optim.Adam(trainable(network).values(), 0.01)
    features, lengths = pad([network.encoder.front_end(clip) for clip in CLIPS])
    for _ in range(2):
        log_probs = network.train()(features, lengths)[0]
        labels = torch.tensor([[1, 2], [3, 4]])
        ctc_costs(log_probs, network.encoder.frames(lengths), labels).sum().backward()
        optimiser.step()
        optimiser.zero_grad()
    return network.eval()


@pytest.mark.parametrize("unfrozen", [1, -1])
def test_every_trainable_tensor_changes_and_no_other(encoder, unfrozen):
    network = network_on(encoder, unfrozen)
    before = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    after = take_steps(network).state_dict()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed == set(trainable(network))
    per_layer = 8 if network.encoder.front_end.kind == "w2v-bert" else 6
    assert sum("lora_B" in name for name in changed) == 2 * per_layer


@torch.no_grad()
def test_a_clip_does_not_depend_on_its_batch_mates(encoder):
    network = network_on(encoder).eval()
    features = [network.encoder.front_end(clip) for clip in CLIPS]
    alone = network(torch.tensor(features[0])[None])[0][0]
    torch.testing.assert_close(
        network(*pad(features))[0][0, : len(alone)], alone, atol=1e-4, rtol=0
    )


def test_export_and_reload_with_lora_merged_give_the_same_output(encoder, tmp_path):
    network = take_steps(network_on(encoder))
    features = torch.tensor(network.encoder.front_end(CLIPS[1]))[None]
    expected = network(features)[0][0].detach()
    merge_lora(network)
    info = ModelInfo(
        task="screening",
        vocabulary=tuple("_abcd"),
        front_end=network.encoder.front_end,
        network=json.loads(json.dumps(network.describe())),
    )
    export_onnx(network, info, tmp_path)
    np.testing.assert_allclose(OnnxRecogniser(tmp_path, info)(CLIPS[1]), expected, atol=1e-3)
    save_weights(network, tmp_path)
    load_weights(again := CtcModel.rebuild(info.network, 5).eval(), tmp_path)
    torch.testing.assert_close(again(features)[0][0], expected, atol=1e-4, rtol=0)


def test_int8_leaves_none_of_a_large_graphs_weight_files(tmp_path):
    path = tmp_path / ONNX_FILE
    trace(torch.nn.Linear(64, 64), {"input": torch.ones(1, 3, 64)}, ["output"], path)
    onnx.save(onnx.load(path), path, save_as_external_data=True, all_tensors_to_one_file=False)
    assert not quantise(tmp_path, lambda _: False)
    assert len(list(tmp_path.iterdir())) == 2
    assert quantise(tmp_path, lambda _: True)
    assert list(tmp_path.iterdir()) == [path]


@torch.no_grad()
def test_wavlm_attention_still_computes_what_transformers_does(encoders):
    folder = str(encoders["wavlm"])
    waveform = torch.tensor(CLIPS[0])[None]
    expected = transformers.AutoModel.from_pretrained(folder)(waveform).last_hidden_state
    ours = build_encoder(read_config(folder), folder).eval()(waveform[..., None])
    torch.testing.assert_close(ours, expected, atol=1e-5, rtol=0)


def test_the_loss_of_overlapping_classes_has_the_right_gradient():
    scores = torch.randn(1, 6, 4, dtype=torch.float64, requires_grad=True)
    frames, labels = torch.tensor([5]), torch.tensor([[3, 1, -100]])
    assert torch.autograd.gradcheck(lambda s: ctc_costs(s, frames, labels), scores)


@pytest.mark.parametrize("kind", ["none", "allowed", "added"])
def test_attention_in_bf16_is_near_that_in_full_precision(kind):
    query, key, value = torch.randn(3, 2, 9, 16, generator=torch.Generator().manual_seed(0))
    allowed = valid_frames(torch.tensor([9, 4]), 9)[:, None, None]
    mask = {"none": None, "allowed": allowed, "added": ~allowed * -1e4}[kind]
    half = attend(query.bfloat16(), key.bfloat16(), value.bfloat16(), 2, mask)
    torch.testing.assert_close(half.float(), attend(query, key, value, 2, mask), atol=0.03, rtol=0)


def test_our_passes_through_the_layers_compute_what_transformers_does():
    small = {"num_hidden_layers": 2, "hidden_size": 16, "num_attention_heads": 2}
    whisper = transformers.WhisperConfig(**small, encoder_ffn_dim=8, max_source_positions=20)
    conformer = transformers.Wav2Vec2BertConfig(**small, intermediate_size=8, mask_time_prob=0)
    theirs = transformers.models.whisper.modeling_whisper.WhisperEncoder(whisper).eval()
    features = torch.randn(2, 40, 80)
    expected = theirs(features.mT).last_hidden_state
    ours = WhisperEncoder(theirs).eval()
    torch.testing.assert_close(ours(features), expected)
    torch.testing.assert_close(ours(features, torch.tensor([40, 40])), expected)
    theirs = transformers.Wav2Vec2BertModel(conformer).eval()
    for weight in theirs.encoder.layers[0].self_attn.parameters():
        torch.nn.init.normal_(weight, std=0.3)  # Or attention would be too even to show a fault.
    features, lengths = torch.randn(2, 90, 160), torch.tensor([90, 50])
    expected = theirs(features, valid_frames(lengths, 90).long()).last_hidden_state
    torch.testing.assert_close(ConformerEncoder(theirs).eval()(features, lengths), expected)
