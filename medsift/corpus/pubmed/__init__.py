"""Talking to PubMed's E-utilities."""
