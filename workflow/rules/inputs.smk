# The functions that list a job's input files. Most depend on the output of a checkpoint.

MOST_INPUTS = 100


def as_inputs(files):
    """The corpus files to declare as a job's inputs. They never cause a rerun; params do that.

    Snakemake spends a millisecond on each input, so only the first MOST_INPUTS are declared. Names
    with `{` or `<` are left out, because Snakemake would read them as placeholders.
    """
    shown = [file for file in files if file and not {"{", "<"} & set(file)]
    return [ancient(file) for file in shown[:MOST_INPUTS]]


def files_of_part(wildcards):
    return as_inputs(span.file for span in sweep.listing.parts[int(wildcards.part)])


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
