"""Lists a command's options in groups."""

import click

# An option that is in no group comes first, under "Options".
GROUPS = {
    "Schema and tables": "--schema --schema-dir --descriptor --strict --table-prefix"
    " --names --predicate",
    "Without a descriptor": "--row --column --sample --root --record-unit --envelope",
    "Reading": "--encoding --repair --dtd --cells --cell-name --query",
    "Bad records": "--rejects --reject-files --max-rejects",
    "Limits": "--max-depth --max-value-bytes --max-entity-bytes",
    "Speed": "--threads --engine --spark --split-bytes",
}
GROUP_OF = {flag: title for title, flags in GROUPS.items() for flag in flags.split()}


class GroupedCommand(click.Command):
    def format_options(
        self, context: click.Context, formatter: click.HelpFormatter
    ) -> None:
        groups: dict[str, list[tuple[str, str]]] = {t: [] for t in ("Options", *GROUPS)}
        for option in self.get_params(context):
            line = option.get_help_record(context)
            if line and isinstance(option, click.Option):
                groups[GROUP_OF.get(option.opts[-1], "Options")].append(line)
        for title, lines in groups.items():
            if lines:
                with formatter.section(title):
                    formatter.write_dl(lines, col_max=24)
