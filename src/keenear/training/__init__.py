"""Recipes, batches and the one training loop."""
