"""Transcription of tonal languages: text, tone, curriculum, decoding and comparison. No torch."""
