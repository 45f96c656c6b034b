"""Training of screening models: their data, examples, losses and model folder."""
