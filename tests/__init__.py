"""Tests that drive checkrein from outside, as its users do."""
