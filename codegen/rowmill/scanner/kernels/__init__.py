"""What numba compiles. Only `native` imports it, and only if no machine code is kept."""
