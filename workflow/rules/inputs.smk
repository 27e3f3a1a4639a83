# The inputs that are known only once a checkpoint has run.


def outcome(checkpoint, kind):
    return read_record(Path(checkpoint.get().output[0]), kind)


def grid(_):
    return [f"families/{job}.json" for job in jobs_of(outcome(checkpoints.plan, Plan))]


def families_in(job):
    return outcome(checkpoints.plan, Plan).families_in(job)


def training_of(family):
    return f"families/{outcome(checkpoints.plan, Plan).job_of(family)}.json"


def searches(_):
    if sweep.config.sweep.vocab_sizes != "auto":
        return []
    contenders = outcome(checkpoints.contenders, Contenders)
    return expand("searches/{family}.json", family=contenders.families)


def job_that_trains(wildcards):
    plan, family = outcome(checkpoints.plan, Plan), wildcards.name.rpartition("-")[0]
    if wildcards.name in plan.variants:
        return [training_of(family)]
    is_planned = any(family == planned.name for planned in families_of(plan))
    is_searched = is_planned and sweep.config.sweep.vocab_sizes == "auto"
    return [training_of(family), f"searches/{family}.json"] if is_searched else []


def language_models(_):
    if not sweep.config.confirm.enabled:
        return []
    finalists = outcome(checkpoints.finalists, Finalists)
    return expand("variants/{name}/language_model.json", name=finalists.variants)
