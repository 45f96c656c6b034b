"""The tonal task: tone-conditioned curriculum training of CTC and Whisper models."""
