"""toksweep: snakemake --cores N [--configfile CONFIG] [--config out=DIR]

The rules only wire files. Each job ends by writing a receipt, whose name is a digest of all that
the job depends on; see docs/architecture.md.
"""

from toksweep.run.wiring import wire

sweep = wire(workflow)


wildcard_constraints:
    name="[^/]+",


include: "workflow/rules/corpus.smk"
include: "workflow/rules/variants.smk"
include: "workflow/rules/confirm.smk"
include: "workflow/rules/results.smk"


rule all:
    default_target: True
    localrule: True
    input:
        sweep.receipt("prepare"),
        lambda _: sweep.planned(checkpoints.plan),
        lambda _: sweep.confirmed(checkpoints.finalists),
        sweep.last(),


onsuccess:
    sweep.announce()
