rule variant:
    """Train one tokenizer, save it, reload it and measure it."""
    input:
        sweep.receipt("prepare"),
    output:
        "variants/{name}/metrics.json",
        sweep.receipt("variant", "{name}"),
    log:
        "logs/variant/{name}.log",
    params:
        step=sweep.command,
    wildcard_constraints:
        name="(?!baseline-)[^/]+",
    priority: sweep.priority
    threads: 1
    resources:
        mem_mb=sweep.training_mb,
        runtime=sweep.training_minutes,
    shell:
        "{params.step} variant {wildcards.name:q} 2> {log:q}"


rule baseline:
    """Measure a tokenizer that the user already has."""
    input:
        sweep.receipt("prepare"),
    output:
        sweep.receipt("baseline", "{name}"),
    log:
        "logs/baseline/{name}.log",
    params:
        step=sweep.command,
    threads: 1
    resources:
        mem_mb=sweep.reading_mb,
        runtime=sweep.reading_minutes,
    shell:
        "{params.step} baseline {wildcards.name:q} 2> {log:q}"
