"""The torch modules that recipes train."""
