"""Validation against compiled rules."""
