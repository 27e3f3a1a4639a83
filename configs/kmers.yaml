# Fixed k-mers against learned vocabularies, on made-up genes that favour some codons.
name: kmers
corpus:
  path: samples/genes.fasta
units:
  kind: characters
sweep:
  strategies: [atomic]
  kmers: [1, 3, 4, 6]
