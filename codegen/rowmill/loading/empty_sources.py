"""`--allow-empty`: folders, patterns and archives that hold no input are no error."""

from ..compiler.compiler import Compiler
from ..runtime.inputs.files import NoInput
from ..runtime.inputs.plain import OneSource
from ..runtime.inputs.sources import Selection, inputs, is_column


def drop_empty_sources(selection: Selection, compiler: Compiler) -> list[str]:
    """Take them out of the selection. Returns the other files that they hold."""
    kept: list[OneSource] = []
    passed_over: list[str] = []
    for item in selection.items:
        alone = Selection([item])
        alone.is_output = selection.is_output
        try:
            if isinstance(item, str) or is_column(item):
                any(inputs(alone, compiler.extensions))
            kept.append(item)
        except NoInput:
            passed_over += alone.passed_over
    selection.items = kept
    return passed_over
