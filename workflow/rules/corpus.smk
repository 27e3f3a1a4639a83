rule prepare:
    """Read the corpus and split it. `update` keeps the earlier splits if the new text is bad."""
    input:
        # Snakemake would read {word} and <word> as its own. The params have each file's digest.
        ancient([file for file in sweep.corpus_files if not {"{", "<"} & set(file)]),
    output:
        digests="corpus/digests.json",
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
