rule leaderboard:
    """Gather every variant's figures, with intervals."""
    localrule: True
    input:
        rules.plan.output,
        grid,
        searches,
        BASELINES,
        language_models,
    output:
        "leaderboard.csv",
        *["groups.csv"] * sweep.config.corpus.has_groups,
    log:
        "logs/leaderboard.log",
    params:
        settings=settings_digest(sweep, "leaderboard"),
        code=code_digest(sweep, "leaderboard"),
    run:
        run_step(rule, wildcards, log, threads)


rule choose:
    """Pick the winner from the leaderboard, and say why."""
    localrule: True
    input:
        rules.leaderboard.output,
        rules.prepare.output.summary,
    output:
        "verdict.json",
    log:
        "logs/choose.log",
    params:
        settings=settings_digest(sweep, "choose"),
        code=code_digest(sweep, "choose"),
    run:
        run_step(rule, wildcards, log, threads)


rule export:
    """Write the winner to best/, which is no output since Snakemake would delete it."""
    input:
        rules.choose.output,
        rules.leaderboard.output,
        rules.prepare.output.digests,
        rules.prepare.output.summary,
    output:
        touch(".state/exported"),
    log:
        "logs/export.log",
    params:
        settings=settings_digest(sweep, "export"),
        code=code_digest(sweep, "export"),
    threads: lambda wildcards: resources.threads(sweep, workflow.cores)
    resources:
        mem_mb=resources.reading_mb(sweep),
        runtime=resources.reading_minutes(sweep),
    run:
        run_step(rule, wildcards, log, threads)


rule best:
    """Ask for best/ by the name of its record."""
    localrule: True
    input:
        rules.export.output,
    output:
        touch(update("best/choice.json")),


rule report:
    """Write the report and, last of all, the manifest."""
    localrule: True
    input:
        rules.leaderboard.output,
        rules.export.output,
    output:
        "report.html",
        "manifest.json",
    log:
        "logs/report.log",
    params:
        settings=settings_digest(sweep, "report"),
        code=code_digest(sweep, "report"),
    run:
        run_step(rule, wildcards, log, threads)


rule track:
    """Fill MLflow from the files. The output lists the sweep's runs."""
    localrule: True
    input:
        rules.report.output,
    output:
        "mlflow.json",
    log:
        "logs/track.log",
    params:
        settings=settings_digest(sweep, "track"),
        code=code_digest(sweep, "track"),
    run:
        run_step(rule, wildcards, log, threads)
