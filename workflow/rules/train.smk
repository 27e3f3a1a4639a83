rule train:
    """Train a family, or several light ones, at every size. The output lists what is in variants/."""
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
    threads: lambda wildcards: resources.threads(sweep, workflow.cores, len(grid(wildcards)))
    priority: lambda wildcards: resources.priority(families_in(wildcards.family), sweep)
    resources:
        mem_mb=resources.training_mb(sweep),
        runtime=resources.training_minutes(sweep),
    shell:
        "{STEP} train {wildcards.family:q} 2> {log:q}"


checkpoint contenders:
    """Name the families that might win at another size."""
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
        run_step(sweep, rule, log)


rule search:
    """Try smaller and larger sizes of one family, until its best has a worse one on each side."""
    input:
        grid=lambda wildcards: training_of(wildcards.family),
        lines=ancient(CORPUS),
    output:
        "searches/{family}.json",
    log:
        "logs/search/{family}.log",
    params:
        settings=settings_digest(sweep, "search"),
        code=code_digest(sweep, "search"),
    priority: lambda wildcards: resources.priority([wildcards.family], sweep)
    resources:
        mem_mb=resources.training_mb(sweep),
        runtime=2 * resources.training_minutes(sweep),
    shell:
        "{STEP} search {wildcards.family:q} 2> {log:q}"


rule tokenizer:
    """Ask for one variant's file by name. Its family's job writes it."""
    localrule: True
    input:
        rules.plan.output,
        job=job_that_trains,
    output:
        update("variants/{name}/tokenizer.json"),
    log:
        "logs/tokenizer/{name}.log",
    run:
        run_step(sweep, rule, log, wildcards.name, *input.job)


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
    shell:
        "{STEP} baseline {wildcards.name:q} 2> {log:q}"
