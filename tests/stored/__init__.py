"""Every stored format, as releases wrote it. docs/ledger.md says how to add a set."""
