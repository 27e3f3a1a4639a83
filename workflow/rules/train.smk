rule train:
    """Train and measure one family (a strategy, algorithm and library) at each planned size.

    The tokenizers are written to variants/, and the output lists them.
    """
    input:
        digests=rules.prepare.output.digests,
        lines=ancient(CORPUS),
        plan=ancient("plan.json"),
    output:
        "families/{family}.json",
    log:
        "logs/train/{family}.log",
    params:
        settings=settings_digest(sweep, "train"),
        code=code_digest(sweep, "train"),
        sizes=planned_sizes,
    threads: lambda wildcards: resources.threads(sweep, workflow.cores, len(grid(wildcards)))
    priority: lambda wildcards: resources.priority(wildcards.family, sweep)
    resources:
        mem_mb=resources.training_mb(sweep),
        runtime=resources.training_minutes(sweep),
    run:
        run_step(rule, wildcards, log, threads)


checkpoint contenders:
    """List the families that might win at a vocabulary size that has not been tried yet."""
    localrule: True
    input:
        rules.plan.output,
        grid,
    output:
        "contenders.json",
    log:
        "logs/contenders.log",
    params:
        settings=settings_digest(sweep, "contenders"),
        code=code_digest(sweep, "contenders"),
    run:
        run_step(rule, wildcards, log, threads)


rule search:
    """Try more sizes of one family, until a smaller and a larger size both lose to its best."""
    input:
        grid=rules.train.output,
        lines=ancient(CORPUS),
    output:
        "searches/{family}.json",
    log:
        "logs/search/{family}.log",
    params:
        settings=settings_digest(sweep, "search"),
        code=code_digest(sweep, "search"),
    threads: lambda wildcards: resources.threads(sweep, workflow.cores, len(contenders()))
    priority: lambda wildcards: resources.priority(wildcards.family, sweep)
    resources:
        mem_mb=resources.training_mb(sweep),
        runtime=2 * resources.training_minutes(sweep),
    run:
        run_step(rule, wildcards, log, threads)


rule tokenizer:
    """Let the user request one variant's tokenizer.json, which `train` or `search` writes."""
    localrule: True
    input:
        rules.plan.output,
        lambda wildcards: jobs_that_may_train(wildcards.name, the_plan(), sweep.config),
    output:
        update("variants/{name}/tokenizer.json"),
    log:
        "logs/tokenizer/{name}.log",
    run:
        run_step(rule, wildcards, log, threads)


rule baseline:
    """Measure a tokenizer that the user already has."""
    input:
        digests=rules.prepare.output.digests,
        lines=ancient(CORPUS),
    output:
        "baselines/{name}.json",
    log:
        "logs/baseline/{name}.log",
    params:
        settings=settings_digest(sweep, "baseline"),
        code=code_digest(sweep, "baseline"),
    resources:
        mem_mb=resources.reading_mb(sweep),
        runtime=resources.reading_minutes(sweep),
    run:
        run_step(rule, wildcards, log, threads)
