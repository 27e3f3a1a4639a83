# Phonetic transcriptions. A unit is a sound with its diacritics: `t͡ʃ`, `aː`, `pʰ`, `ã`.
corpus:
  path: samples/ipa.txt   # made up from invented words
units:
  kind: pattern
  # A letter, then any number of: a tie bar and the letter that it ties; a combining mark;
  # a modifier letter such as ʰ or ː. The stress marks ˈ and ˌ are units by themselves.
  pattern: '[\p{Ll}\p{Lo}](?:[\x{361}\x{35C}]\p{L}|\p{M}|[\p{Lm}˞&&[^ˈˌ]])*'
preprocess: [nfc]   # so that ã is the same unit whether it was typed as one character or two
sweep:
  strategies: [whitespace, atomic]
  vocab_sizes: [384, 512]
