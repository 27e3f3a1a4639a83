"""Records in, splits out: cutting, groups, samples and the inventory."""
