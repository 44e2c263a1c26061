"""What a text seems to be: its likely records, their fields, and a draft from those."""
