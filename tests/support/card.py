"""The device for the tests of the GPU's fast path. Import it before Triton is imported."""

import os
import unittest

import torch

ON_A_CARD = torch.cuda.is_available()
DEVICE = "cuda" if ON_A_CARD else "cpu"
on_a_card = unittest.skipUnless(ON_A_CARD, "it needs a GPU")

if not ON_A_CARD:
    os.environ["TRITON_INTERPRET"] = "1"
    from support.no_card import speed_up_the_interpreter

    speed_up_the_interpreter()


def slow(test):
    """For `make test-slow`, since Triton's interpreter takes long over it."""
    test.is_slow = True
    return test
