"""What an XSD's sequences and choices allow."""
