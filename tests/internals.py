"""Helpers that reach into halfcheck's private modules. The public ones are in helpers.py."""

import hashlib

import numpy as np

from halfcheck._core.batch import Batch
from halfcheck._operations.catalog import find
from halfcheck._oracle.rulebook import rulebook
from halfcheck._targets import sources
from halfcheck._targets.request import Request


def bundled(name, op):
    backends = sources.bundled_backends([name], Request(ops=(op,)), 2)
    return next(backend for backend in backends if backend.name == name)


def table_digest(backend, name):
    """SHA-256 of every result, as data/truth.json describes."""
    op, digest = find(name), hashlib.sha256()
    evaluator = backend.bindings[name].open(op)
    if op.input_bits == 16:
        return hashlib.sha256(results(evaluator, np.arange(65536, dtype="u8")[None])).hexdigest()
    for start in range(0, 1 << 32, 1 << 20):
        if op.arity == 1:
            got = evaluator.evaluate_range(None, start, 1 << 20)
        else:
            got = evaluator.evaluate_range(np.arange(16, dtype="u8") + (start >> 16), 0, 65536)
            got = got.astype("<u2", copy=False)
            got[got & 0x7FFF > 0x7C00] = 0x7E00
        digest.update(got)
    return digest.hexdigest()


def reference(op, operands, **rules):
    """The pure Python answer, under the default rules but for these."""
    return rulebook(op).answer(operands, rules_of(op)(**rules))


def edge_cases(op, claim=None):
    return rulebook(op, claim).listed(0).cases


def rules_of(op):
    """The class of the operation's rules."""
    return type(rulebook(op).behaviours()[0])


def results(function, cases):
    """Run an opened binding on an array of words."""
    return function.evaluate(Batch.of_words(function.op.inputs, cases)).arrays[0]
