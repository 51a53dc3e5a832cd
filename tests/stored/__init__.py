"""Every stored format, as releases wrote it. CONTRIBUTING.md says how to add a set."""
