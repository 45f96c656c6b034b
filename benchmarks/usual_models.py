"""Our networks' weights and heads inside the classes of `transformers`."""

import torch
import transformers


class _Head(torch.nn.Module):
    """All that follows the encoder. Adapters get the mean tone vector, so no pitch is tracked."""

    def __init__(self, network):
        super().__init__()
        self.adapters, self.narrow, self.head = network.adapters, network.narrow, network.head

    def forward(self, hidden):
        if self.adapters is not None:
            hidden = self.adapters(hidden, hidden.new_zeros(len(hidden), 5))
        return self.head(self.narrow(hidden))[0]


def usual_ctc(network):
    config = network.encoder.config
    tokens = network.head.tokens.out_features
    config.update({"vocab_size": tokens, "pad_token_id": 0, "ctc_loss_reduction": "mean"})
    with torch.device("meta"):
        model = transformers.Wav2Vec2BertForCTC(config)
    weights = network.encoder.model.state_dict()
    model.wav2vec2_bert.load_state_dict(weights, assign=True)
    for name, weight in network.encoder.model.named_parameters():
        model.wav2vec2_bert.get_parameter(name).requires_grad_(weight.requires_grad)
    model.lm_head = _Head(network)
    return model


def usual_whisper(network, source):
    """`source` is the checkpoint that the network started from, for its generation settings."""
    assert network.adapters is None, "The pipeline cannot run tone adapters."
    model = transformers.WhisperForConditionalGeneration.from_pretrained(source)
    model.model.encoder.load_state_dict(network.encoder.model.state_dict())
    model.model.decoder.load_state_dict(network.decoder.state_dict())
    model.generation_config.language = network.whisper.stand_in
    model.generation_config.task = "transcribe"
    return model
