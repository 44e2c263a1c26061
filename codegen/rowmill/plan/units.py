"""Build-time checks of the numbered record units."""

from ..diagnostics import Diagnostic, Place, Report
from ..runtime.names import local_name
from ..schema.model import Element, Group, Particle


def fewest_children(particle: Particle | None) -> int:
    if particle is None:
        return 0
    if not isinstance(particle.term, Group):
        return particle.least
    counts = list(map(fewest_children, particle.term.particles))
    is_choice = particle.term.kind == "choice"
    return particle.least * (min(counts, default=0) if is_choice else sum(counts))


def is_sequence_of_several(particle: Particle | None) -> bool:
    if particle is None or not isinstance(group := particle.term, Group):
        return False
    if len(group.particles) == 1:
        return is_sequence_of_several(group.particles[0])
    return group.kind != "choice" and len(group.particles) > 1


def check_unit(unit: int, root: Element, place: Place | None, report: Report) -> None:
    content = root.type.content
    if unit == 3 and (is_sequence_of_several(content) or fewest_children(content) > 1):
        names = ", ".join(map(local_name, root.type.children))
        report.add(
            Diagnostic(
                "error",
                "unit-3-several-children",
                f"record unit 3 needs a root with one child element, but"
                f" {local_name(root.name)} holds several: {names}",
                place,
                'name the record element instead, as in <ROW NODE="wrapper/record">',
                root.place,
            )
        )
