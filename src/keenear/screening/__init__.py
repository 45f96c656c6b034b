"""Screening of Polish sibilants, from spelling to the note for a parent. No torch."""
