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
        *["groups.csv"] * bool(sweep.config.corpus.group),
    log:
        "logs/leaderboard.log",
    params:
        settings=settings_digest(sweep, "leaderboard"),
        code=code_digest(sweep, "leaderboard"),
    run:
        run_step(sweep, rule, log)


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
        run_step(sweep, rule, log)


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
        use_threads(threads)
        run_step(sweep, rule, log)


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
        run_step(sweep, rule, log)


rule prepare_mlflow:
    """Load MLflow and its empty tables, on the first core that the training leaves free."""
    localrule: True
    input:
        ancient("plan.json"),
    output:
        touch(".state/mlflow_prepared"),
    log:
        "logs/prepare_mlflow.log",
    # A job with several threads leaves no core free, but does not keep them all busy either.
    threads: lambda wildcards: int(resources.threads(sweep, workflow.cores) == 1)
    run:
        run_step(sweep, rule, log)


rule log_variants:
    """Log a new sweep's variants to the embedded store, while the winner is exported."""
    localrule: True
    input:
        rules.choose.output,
        rules.prepare_mlflow.output,
    output:
        temp(".state/logged_variants.json"),
    log:
        "logs/log_variants.log",
    threads: 0  # The export must not wait for it.
    run:
        run_step(sweep, rule, log, str(tracker.writers(workflow.cores)))


rule track:
    """Fill MLflow from the files. The output lists the sweep's runs."""
    localrule: True
    input:
        rules.report.output,
        rules.log_variants.output,
    output:
        "mlflow.json",
    log:
        "logs/track.log",
    params:
        settings=settings_digest(sweep, "track"),
        code=code_digest(sweep, "track"),
    run:
        run_step(sweep, rule, log)
