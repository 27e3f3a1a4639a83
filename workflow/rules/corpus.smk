rule prepare:
    """Read the corpus and split it. Only the receipt is declared, so bad input erases nothing."""
    output:
        sweep.receipt("prepare"),
    log:
        "logs/prepare.log",
    params:
        step=sweep.command,
    threads: 1
    resources:
        mem_mb=sweep.reading_mb,
        runtime=sweep.reading_minutes,
    shell:
        "{params.step} prepare 2> {log:q}"


checkpoint plan:
    """List the variants; `auto` sizes depend on the corpus."""
    localrule: True
    input:
        sweep.receipt("prepare"),
    output:
        sweep.receipt("plan"),
    log:
        "logs/plan.log",
    params:
        step=sweep.command,
    shell:
        "{params.step} plan 2> {log:q}"
