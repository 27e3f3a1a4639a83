checkpoint finalists:
    """Pick the best few variants, to be compared by training a language model on each."""
    localrule: True
    input:
        rules.plan.output,
        grid,
        searches,
    output:
        "finalists.json",
    log:
        "logs/finalists.log",
    params:
        settings=settings_digest(sweep, "finalists"),
        code=code_digest(sweep, "finalists"),
    run:
        run_step(rule, wildcards, log, threads)


rule language_model:
    """Train a small transformer with one finalist's tokenizer, once for each seed."""
    input:
        tokenizer="variants/{name}/tokenizer.json",
        digests=rules.prepare.output.digests,
        lines=ancient(CORPUS),
    output:
        "variants/{name}/language_model.json",
    log:
        "logs/language_model/{name}.log",
    params:
        settings=settings_digest(sweep, "language_model"),
        code=code_digest(sweep, "language_model"),
    resources:
        mem_mb=resources.reading_mb(sweep),
        runtime=resources.model_minutes(sweep),
    run:
        run_step(rule, wildcards, log, threads)
