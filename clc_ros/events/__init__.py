"""Rules that turn streams into events."""
