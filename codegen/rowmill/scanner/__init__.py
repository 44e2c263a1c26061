"""The scanner lane: compiled kernels that turn XML bytes into Arrow's buffers.

The driver offers a run of sibling elements, and gets back rows of raw tables. At anything
unusual the scanner declines, and the machine, which alone reports errors, reads that part.

    choice.py        chooses the scanner once the input is worth its start-up
    lane.py          `Scanner`, the lane itself
    worker.py        one thread's calls of the scanning kernel
    node_table.py    tells the kernel what to do at each name that a document uses
    validating_lane.py, validating_worker.py, rule_table.py
                     the subclasses of those three that also validate, for --strict
    arena.py         the rows as the kernel writes them, and their texts as Arrow arrays
    scanned_rows.py  those rows as chunks of raw tables, and the line that each came from
    blocks.py        the memory that the input is read into
    read_ahead.py    reads and scans later blocks on other threads
    prefetch.py      the same for whole small files
    worker_pool.py   those threads
    transcoding.py   encodings of one byte a character, to UTF-8
    excerpts.py      keeps the input around a fault, for diagnosing it
    layout.py        the arrays that Python and the kernels share
    native.py        compiles, stores and calls the kernels
    background.py    compiles them in another process, while the patterns read
    kernels/         the source that numba compiles
"""
