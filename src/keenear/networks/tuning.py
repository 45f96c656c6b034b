"""Choose which weights of a pretrained model train: all, the last layers, LoRA, or none."""

from torch import nn

from keenear.networks.encoders import LORA_TARGETS, Encoder
from keenear.networks.shapes import LoraSettings


def choose_trainable(encoder: Encoder, unfrozen_layers: int, lora: LoraSettings) -> None:
    """`unfrozen_layers` counts from the last layer; -1 trains the whole encoder."""
    encoder.requires_grad_(False)
    # Injecting freezes everything else, so it comes before the unfreezing.
    if lora.rank:
        add_lora(encoder.model, lora)
    if unfrozen_layers < 0:
        encoder.requires_grad_(True)
    elif unfrozen_layers:
        encoder.layers[-unfrozen_layers:].requires_grad_(True)


def add_lora(model: nn.Module, lora: LoraSettings) -> None:
    """Add LoRA to the attention and feed-forward layers of a transformers model."""
    import peft

    targets = LORA_TARGETS[model.config.model_type]  # type: ignore[union-attr, index]
    config = peft.LoraConfig(
        r=lora.rank,
        lora_alpha=lora.alpha,
        lora_dropout=lora.dropout,
        target_modules=rf"(.*\.)?({targets})",
    )
    peft.inject_adapter_in_model(config, model)


def merge_lora(network: nn.Module) -> None:
    """Fold any LoRA into the weights beneath it, leaving plain layers."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if hasattr(child, "lora_A"):
                child.merge()  # type: ignore[operator]
                setattr(parent, name, child.base_layer)


def count_parameters(network: nn.Module) -> tuple[int, int]:
    """All of them, and those that train."""
    sizes = [(tensor.numel(), tensor.requires_grad) for tensor in network.parameters()]
    return sum(size for size, _ in sizes), sum(size for size, trains in sizes if trains)
