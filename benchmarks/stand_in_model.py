"""Write a random-weight, 256-dimension model, for where semble's own cannot be downloaded.

It finds nothing, so it serves for timing only. Run this with semble's
Python: stand_in_model.py FOLDER
"""

import sys

import numpy
from model2vec import StaticModel
from tokenizers import Tokenizer

DIMENSIONS = 256

tokenizer = Tokenizer.from_pretrained("google-bert/bert-base-uncased")
shape = tokenizer.get_vocab_size(), DIMENSIONS
vectors = numpy.random.default_rng(0).standard_normal(shape, dtype=numpy.float32)
StaticModel(vectors, tokenizer, normalize=True).save_pretrained(sys.argv[1])
