"""Suites, escrow and ledgers: the proof that the stack gets better, and has lost nothing."""
