# A large corpus is divided into parts, and each is read twice: `survey` counts its text, and
# `draw` takes a sample.
PARTS = range(len(sweep.listing.parts))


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
    """Decide how much text to sample from each group (a language or a source)."""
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
    """Sample one part of the corpus. If its units form a closed set, count them in all of it."""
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
    """Find the units in the sample, and divide it into training, validation and test splits.

    `update` stops Snakemake from deleting the earlier splits, which stay if the new text is bad.
    """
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
    """List the variants to train for this corpus, and drop those that are unlikely to win."""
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
