# A large corpus is read in parts, twice: `survey` sizes it up, and `draw` takes a sample.
PARTS = range(len(sweep.listing.parts))
MOST_INPUTS = 100


def as_inputs(files):
    """The corpus files that a job shows as its inputs. Its params decide whether it runs again.

    Snakemake spends a millisecond on each input, so only the first files are shown. It would read
    {word} and <word> in a name as its own, so such files are not.
    """
    shown = [file for file in files if file and not {"{", "<"} & set(file)]
    return [ancient(file) for file in shown[:MOST_INPUTS]]


def files_of_part(wildcards):
    return as_inputs(span.file for span in sweep.listing.parts[int(wildcards.part)])


rule survey:
    """Check one part of the corpus, count its text by group, and hash its files."""
    input:
        files_of_part,
    output:
        ".state/parts/{part}.survey.json",
    log:
        "logs/survey/{part}.log",
    params:
        settings=settings_digest(sweep, "survey"),
        code=code_digest(sweep, "survey"),
    resources:
        mem_mb=resources.reading_mb(sweep),
        runtime=lambda wildcards: resources.part_minutes(sweep, wildcards.part),
    run:
        run_step(rule, wildcards, log, threads)


rule allot:
    """Decide how much of each group to draw."""
    localrule: True
    input:
        expand(rules.survey.output, part=PARTS),
    output:
        ".state/parts/allotment.json",
    log:
        "logs/allot.log",
    params:
        settings=settings_digest(sweep, "allot"),
        code=code_digest(sweep, "allot"),
    run:
        run_step(rule, wildcards, log, threads)


rule draw:
    """Draw one part's share of the sample. For a closed set, count the units of the rest."""
    input:
        files_of_part,
        rules.allot.output,
    output:
        temp(".state/parts/{part}.draw.json"),
    log:
        "logs/draw/{part}.log",
    params:
        settings=settings_digest(sweep, "draw"),
        code=code_digest(sweep, "draw"),
    resources:
        mem_mb=resources.reading_mb(sweep),
        runtime=lambda wildcards: resources.part_minutes(sweep, wildcards.part),
    run:
        run_step(rule, wildcards, log, threads)


rule prepare:
    """Mark the sample and split it. `update` keeps the earlier splits if the new text is bad."""
    input:
        branch(
            sweep.listing.is_large,
            then=[*rules.allot.output, *expand(rules.draw.output, part=PARTS)],
            otherwise=as_inputs(sweep.corpus_files),
        ),
    output:
        digests="corpus/digests.json",
        inputs=".state/inputs.json",
        lines=[update(file) for file in CORPUS],
        summary=update("corpus/summary.json"),
    log:
        "logs/prepare.log",
    params:
        settings=settings_digest(sweep, "prepare"),
        code=code_digest(sweep, "prepare"),
    resources:
        mem_mb=resources.reading_mb(sweep),
        runtime=resources.reading_minutes(sweep),
    run:
        run_step(rule, wildcards, log, threads)


checkpoint plan:
    """List the variants, whose sizes can depend on the corpus, and screen out unlikely ones."""
    input:
        rules.prepare.output.digests,
        rules.prepare.output.summary,
        ancient(CORPUS),
    output:
        "plan.json",
    log:
        "logs/plan.log",
    params:
        settings=settings_digest(sweep, "plan"),
        code=code_digest(sweep, "plan"),
    threads: lambda wildcards: resources.threads(sweep, workflow.cores)
    resources:
        mem_mb=resources.reading_mb(sweep),
        runtime=resources.reading_minutes(sweep),
    run:
        run_step(rule, wildcards, log, threads)
        print_plan(sweep)
