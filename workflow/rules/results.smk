rule leaderboard:
    """Gather every variant's figures, with intervals."""
    localrule: True
    input:
        lambda _: sweep.planned(checkpoints.plan),
        lambda _: sweep.confirmed(checkpoints.finalists),
    output:
        "leaderboard.csv",
        sweep.receipt("leaderboard"),
    log:
        "logs/leaderboard.log",
    params:
        step=sweep.command,
    shell:
        "{params.step} leaderboard 2> {log:q}"


rule export:
    """Choose the winner, measure it on the test split and write best/."""
    input:
        sweep.receipt("leaderboard"),
    output:
        "best/choice.json",
        sweep.receipt("export"),
    log:
        "logs/export.log",
    params:
        step=sweep.command,
    threads: 1
    resources:
        mem_mb=sweep.reading_mb,
        runtime=sweep.reading_minutes,
    shell:
        "{params.step} export 2> {log:q}"


rule report:
    """Write the report and, last of all, the manifest."""
    localrule: True
    input:
        sweep.receipt("export"),
    output:
        "report.html",
        "manifest.json",
        sweep.receipt("report"),
    log:
        "logs/report.log",
    params:
        step=sweep.command,
    shell:
        "{params.step} report 2> {log:q}"


rule track:
    """Fill MLflow from the files, in one process."""
    localrule: True
    input:
        sweep.receipt("report"),
    output:
        sweep.receipt("track"),
    log:
        "logs/track.log",
    params:
        step=sweep.command,
    shell:
        "{params.step} track 2> {log:q}"
