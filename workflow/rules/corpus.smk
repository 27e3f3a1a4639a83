rule prepare:
    """Read the corpus and split it. `update` keeps the earlier splits if the new text is bad."""
    input:
        # Snakemake would read braces as a wildcard. The params have every file's digest anyway.
        ancient([file for file in sweep.corpus_files if "{" not in file]),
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
    shell:
        "{STEP} prepare 2> {log:q}"


checkpoint plan:
    """List the variants, whose sizes can depend on the corpus."""
    localrule: True
    input:
        rules.prepare.output.digests,
        rules.prepare.output.summary,
    output:
        "plan.json",
    log:
        "logs/plan.log",
    params:
        settings=settings_digest(sweep, "plan"),
        code=code_digest(sweep, "plan"),
    shell:
        "{STEP} plan 2> {log:q}"
