"""What both jobs share: audio, tables, CTC, alignment and the model folder. No torch."""
