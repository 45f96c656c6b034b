"""Files that a therapist takes out of the app."""
