"""toksweep: snakemake --cores N [--configfile CONFIG] [--config out=DIR]

Jobs run in the sweep's folder, DIR/<name>, and every path here is relative to it. A job's params
are digests of its stage's settings and code, so that Snakemake reruns it when either changes.
docs/architecture.md shows the rule graph.
"""

from pathlib import Path

from toksweep.config.baselines import baseline_sources
from toksweep.pipeline import resources
from toksweep.pipeline.dependencies import code_digest, settings_digest
from toksweep.pipeline.snakefile import enter_sweep, print_plan, print_results, run_step
from toksweep.store.corpus import Prepared
from toksweep.store.files import read_record
from toksweep.store.jobs import Contenders, Finalists, Plan
from toksweep.training.names import Family
from toksweep.training.plan import families_of, jobs_that_may_train, sizes_of

sweep = enter_sweep(config, workflow.configfiles)

# Rules read these large files as `ancient` inputs. A change in corpus/digests.json, which lists
# their digests, is what makes a rule run again.
corpus = Prepared(Path("corpus"))
CORPUS = [str(file) for file in corpus.files() if file != corpus.summary_file]
BASELINES = expand("baselines/{name}.json", name=baseline_sources(sweep.config))


wildcard_constraints:
    family="[^/]+",
    name="[^/]+",
    part=r"\d+",


include: "workflow/rules/inputs.smk"
include: "workflow/rules/corpus.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/confirm.smk"
include: "workflow/rules/results.smk"


rule all:
    default_target: True
    localrule: True
    input:
        rules.prepare.output,
        rules.plan.output,
        grid,
        searches,
        BASELINES,
        language_models,
        rules.leaderboard.output,
        rules.choose.output,
        rules.export.output,
        rules.report.output,
        branch(sweep.config.tracking.enabled, rules.track.output),


onsuccess:
    print_results(sweep)
