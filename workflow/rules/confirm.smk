checkpoint finalists:
    """Pick the variants that are worth a language model."""
    localrule: True
    input:
        lambda _: sweep.planned(checkpoints.plan),
    output:
        sweep.receipt("finalists"),
    log:
        "logs/finalists.log",
    params:
        step=sweep.command,
    shell:
        "{params.step} finalists 2> {log:q}"


rule language_model:
    """Train the same small transformer on one finalist, once for each seed."""
    input:
        sweep.receipt("variant", "{name}"),
    output:
        "variants/{name}/language_model.json",
        sweep.receipt("language_model", "{name}"),
    log:
        "logs/language_model/{name}.log",
    params:
        step=sweep.command,
    threads: 1
    resources:
        mem_mb=sweep.reading_mb,
        runtime=sweep.model_minutes,
    shell:
        "{params.step} language_model {wildcards.name:q} 2> {log:q}"
