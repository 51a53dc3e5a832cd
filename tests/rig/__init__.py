"""Runs real hosts against a scripted model, with no account and no network. See README.md."""
