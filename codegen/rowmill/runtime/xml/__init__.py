"""From XML to raw rows.

Every XML parser needs these files:

- `states`: what a generated module's states are made of.
- `elements`: which state a name leads to, as one document spells it.
- `machine`: runs the states on expat's events. It alone reports errors.
- `reader`, `doctype`: feed expat, and explain what it refuses.
- `scopes`, `caches`: namespaces, and a bound on what is remembered of names.

A module imports these only if its mapping needs them:

- `units`: the numbered record units.
- `captures`: columns of whole elements, of all attributes, and of META.
- `envelopes`: refuses an envelope without a document.
- `canonical`: canonical XML.

These are for all but lean modules. A *lane* is a fast reader of runs of whole elements. It
gives the rows that the machine would, or it declines.

- `driver`: gives runs of whole elements to a lane, and the rest to the machine.
- `lanes`, `actions`: what a lane is asked, and the states as the tables that it needs.
- `allowance`: the time that lanes may spend on learning a document.
- `lookahead`, `bundles`: looking at bytes ahead of expat; many small documents as one.
- `records`, `replay`: the records around faults, and where a lane's bad value stands.
- `full_reader`, `fault_causes`: the reader with XML 1.1, `encoding`, and fuller messages.
- `mending`, `stand_ins`: rewrite XML 1.1 and mendable faults before the engines see them.
- `deferred_mending`: leaves the mending out while the lanes find all sound.
- `repairing`, `recovery`: the rest of `repair`; going on after what it cannot mend.
"""
