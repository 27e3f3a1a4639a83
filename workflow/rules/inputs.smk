# The inputs that are known only once a checkpoint has run.


def grid(_):
    plan = checkpoints.plan.get().output[0]
    return expand("families/{family}.json", family=families_in(plan))


def searches(_):
    if sweep.config.sweep.vocab_sizes != "auto":
        return []
    contenders = names_in(checkpoints.contenders.get().output[0], "families")
    return expand("searches/{family}.json", family=contenders)


def job_that_trains(wildcards):
    is_planned = wildcards.name in names_in(checkpoints.plan.get().output[0], "variants")
    return f"{'families' if is_planned else 'searches'}/{family_of(wildcards.name)}.json"


def language_models(_):
    if not sweep.config.confirm.enabled:
        return []
    finalists = names_in(checkpoints.finalists.get().output[0], "variants")
    return expand("variants/{name}/language_model.json", name=finalists)
