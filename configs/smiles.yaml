# Molecules. A unit is an atom, bond or ring number: `[nH]`, `Cl`, `=`, `%12`.
corpus:
  path: samples/molecules.csv   # made up from common rings and side groups
  column: smiles
units:
  kind: smiles   # auto would also choose this
sweep:
  vocab_sizes: [384, 512]
