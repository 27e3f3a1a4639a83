# Input functions for the files that are known only after a checkpoint has run.


def outcome(checkpoint, kind):
    return read_record(Path(checkpoint.get().output[0]), kind)


def the_plan():
    return outcome(checkpoints.plan, Plan)


def grid(_):
    return [f"families/{family.name}.json" for family in families_of(the_plan())]


def planned_sizes(wildcards):
    return sizes_of(Family.named(wildcards.family), the_plan())


def contenders():
    return outcome(checkpoints.contenders, Contenders).families


def searches(_):
    if sweep.config.sweep.vocab_sizes != "auto":
        return []
    return ["contenders.json", *expand("searches/{family}.json", family=contenders())]


def language_models(_):
    if not sweep.config.confirm.enabled:
        return []
    finalists = outcome(checkpoints.finalists, Finalists)
    return expand("variants/{name}/language_model.json", name=finalists.variants)
