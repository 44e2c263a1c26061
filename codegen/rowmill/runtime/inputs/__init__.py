"""From what the user names to windows of UTF-8 bytes."""
