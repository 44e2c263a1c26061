"""The scanner lane: a numba kernel from bytes to Arrow's buffers."""
