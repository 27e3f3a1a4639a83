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
    folder = "families" if wildcards.name in outcome(checkpoints.plan, Plan).variants else "searches"
    return f"{folder}/{Variant.named(wildcards.name).family.name}.json"


def language_models(_):
    if not sweep.config.confirm.enabled:
        return []
    finalists = outcome(checkpoints.finalists, Finalists)
    return expand("variants/{name}/language_model.json", name=finalists.variants)
