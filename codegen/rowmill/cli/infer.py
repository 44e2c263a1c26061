"""`rowmill infer`: an XSD that describes sample documents."""

import os

import click

from ..compiler.options import CompileOptions
from ..runtime.outputs.folders import IfExists
from .options import if_exists_option, with_compile_options
from .output import write_files


@click.command()
@click.argument("samples", metavar="SAMPLE...", nargs=-1, required=True)
@click.option("-o", "--output", metavar="XSD", help="Further namespaces go beside it.")
@if_exists_option
@with_compile_options(
    without="schema descriptor samples root record_unit envelope strict table_prefix"
    " row columns names schema_dirs predicates"
)
def infer(
    options: CompileOptions,
    samples: tuple[str, ...],
    output: str | None,
    if_exists: IfExists,
) -> None:
    """Write an XSD that describes sample documents."""
    from ..drafting.inference import infer
    from ..drafting.samples import sample
    from ..drafting.xsd_writer import xsd_files
    from ..runtime.inputs.names import XML_EXTENSIONS
    from ..runtime.inputs.sources import inputs

    schema = infer(sample(inputs(samples, XML_EXTENSIONS), options.read_options))
    name = os.path.basename(output or "schema.xsd")
    (_, main), *others = xsd_files(schema, name).items()
    if others and not output:
        raise click.UsageError(
            "the samples have several namespaces, each needs a file: give -o"
        )
    write_files(output, main, if_exists, dict(others))
