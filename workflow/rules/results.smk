rule leaderboard:
    """Collect the metrics of all variants, with their confidence intervals, in one table."""
    localrule: True
    input:
        rules.plan.output,
        grid,
        searches,
        BASELINES,
        language_models,
    output:
        "leaderboard.csv",
        *(["groups.csv"] if sweep.config.corpus.has_groups else []),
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
    """Write the winner to best/, which is not a declared output, or Snakemake would delete it."""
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
    """Let the user request best/ by giving best/choice.json as the target."""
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
    """Log the results to MLflow. The output lists the ids of the sweep's runs."""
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
