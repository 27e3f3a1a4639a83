# Proteins in FASTA. Headers are skipped, and each record's wrapped lines are joined.
corpus:
  path: samples/proteins.fasta   # made up from recurring motifs
units:
  kind: characters   # one residue; this is also the default for FASTA
  inventory: [A, C, D, E, F, G, H, I, K, L, M, N, P, Q, R, S, T, V, W, Y, B, O, U, X, Z]
byte_fallback: false   # the inventory has the rare residues, so 256 byte entries would be wasted
sweep:
  strategies: [whitespace, atomic]
  vocab_sizes: [128, 256]
