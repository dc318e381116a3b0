"""Fitting the LSTM: cross-entropy over five grades, with Adam."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from scorer.arithmetic import Floats
from scorer.evaluation.ratings import Integers
from scorer.methods.lstm import GRADES, Weights, normalised

# The paper gives none of these.
_HIDDEN = 64
_BATCH = 64
_LEARNING_RATE = 2e-3
_MAX_EPOCHS = 40
_PATIENCE = 5


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(dimensions, _HIDDEN, batch_first=True)
        self.output = nn.Linear(_HIDDEN, len(GRADES))

    def forward(self, sequences: Sequence[torch.Tensor]) -> torch.Tensor:
        states, _ = self.lstm(nn.utils.rnn.pad_sequence(list(sequences), batch_first=True))
        logits: torch.Tensor = self.output(states[range(len(sequences)), [len(each) - 1 for each in sequences]])
        return logits

    def weights(self) -> Weights:
        arrays = {name: tensor.detach().numpy().copy() for name, tensor in self.named_parameters()}
        return {
            "input": arrays["lstm.weight_ih_l0"],
            "recurrent": arrays["lstm.weight_hh_l0"],
            "bias": arrays["lstm.bias_ih_l0"] + arrays["lstm.bias_hh_l0"],
            "output": arrays["output.weight"],
            "output_bias": arrays["output.bias"],
        }


def fit(steps: Sequence[Floats], grades: Integers, training: Integers, validation: Integers, seed: int) -> Weights:
    """The weights of the epoch with the least loss on the validation rows, each grade counting alike."""
    sequences = [torch.tensor(normalised(each), dtype=torch.float32) for each in steps]
    targets = torch.tensor(grades)
    balance = torch.tensor(1 / np.maximum(np.bincount(grades[validation], minlength=len(GRADES)), 1)).float()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = Network(steps[0].shape[1])
    optimiser = torch.optim.Adam(network.parameters(), lr=_LEARNING_RATE)
    chance = np.random.default_rng(seed)

    def loss(rows: Integers, weight: torch.Tensor | None = None) -> torch.Tensor:
        return nn.functional.cross_entropy(network([sequences[row] for row in rows]), targets[rows], weight)

    least, best_epoch, best = math.inf, 0, network.weights()
    for epoch in range(_MAX_EPOCHS):
        for rows in np.array_split(chance.permutation(training), math.ceil(len(training) / _BATCH)):
            optimiser.zero_grad()
            loss(rows).backward()
            optimiser.step()
        with torch.no_grad():
            if (current := loss(validation, balance).item()) < least:
                least, best_epoch, best = current, epoch, network.weights()
        if epoch - best_epoch == _PATIENCE:
            break
    return best
