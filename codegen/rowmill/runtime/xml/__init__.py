"""The state machine over expat, and the driver of its lanes."""
