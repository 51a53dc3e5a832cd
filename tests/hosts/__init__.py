"""Tests in the real hosts."""
