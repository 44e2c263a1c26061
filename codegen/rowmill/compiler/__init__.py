"""The compiler: from `CompileOptions` to a Plan, and on to a parser's source.

- `pipeline.py`: every pass, in order. Start reading there.
- `options.py`: `CompileOptions`, the input.
- `compiler.py`: `Compiler`, which reads the files once and runs the passes on demand.
- `formats.py`: chooses the input format.
- `cache.py`: keeps compiled parsers between runs.
- `programs.py`: runs a parser's source in this process.
- `pickling.py`: lets the rows of such a parser be pickled.
"""
