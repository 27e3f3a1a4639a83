# The inputs that are known only once a checkpoint has run.


def outcome(checkpoint, kind):
    return read_record(Path(checkpoint.get().output[0]), kind)


def grid(_):
    families = families_of(outcome(checkpoints.plan, Plan))
    return [f"families/{family.name}.json" for family in families]


def searches(_):
    if sweep.config.sweep.vocab_sizes != "auto":
        return []
    contenders = outcome(checkpoints.contenders, Contenders)
    return expand("searches/{family}.json", family=contenders.families)


def job_that_trains(wildcards):
    plan, family = outcome(checkpoints.plan, Plan), wildcards.name.rpartition("-")[0]
    if wildcards.name in plan.variants:
        return [f"families/{family}.json"]
    is_planned = any(family == planned.name for planned in families_of(plan))
    is_searched = is_planned and sweep.config.sweep.vocab_sizes == "auto"
    return [f"families/{family}.json", f"searches/{family}.json"] if is_searched else []


def language_models(_):
    if not sweep.config.confirm.enabled:
        return []
    finalists = outcome(checkpoints.finalists, Finalists)
    return expand("variants/{name}/language_model.json", name=finalists.variants)
