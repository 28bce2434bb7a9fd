"""The stream's network, in a form that can be trained."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from analyzers.arrays import Array
from analyzers.sentiment.linear import CLASSES
from analyzers.sentiment.network import CHANNELS, EDGE, HIDDEN, MEMORIES, MEMORY_GAIN, UNKNOWN_WORD
from analyzers.text.tokens import Batch

LONGEST_TOKENS, BATCH_POSTS = 48, 192
DROPPED_WORDS = 0.04  # names and new words will turn up anywhere
FIRST_KEEPING = 2.0  # the logit of the share of a memory that a word keeps, before training

log = logging.getLogger(__name__)


class Inputs(NamedTuple):
    batch: Batch
    rows: Array  # by token
    cues: Array
    votes: Array  # [post, vote]

    def padded(self, posts: Array) -> tuple[torch.Tensor, ...]:
        starts, ends = self.batch.starts[posts, None], self.batch.ends[posts, None]
        numbers = starts + np.arange(-1, min(int((ends - starts).max()), LONGEST_TOKENS) + 2)
        present = (numbers >= starts) & (numbers < ends)
        numbers = numbers * present
        rows, cues = np.where(present, self.rows[numbers], EDGE).astype(int), self.cues[numbers].astype(int)
        return tuple(map(torch.tensor, (rows, cues, present, self.votes[posts].astype("f4"))))


def main_directions(vectors: Array, dimensions: int) -> Array:
    """Words' vectors, cut down and partly whitened."""
    vectors = vectors.astype("f4") - vectors.mean(axis=0, dtype="f4")
    strengths, directions = np.linalg.eigh(vectors.T @ vectors / len(vectors))
    reduced = vectors @ directions[:, -dimensions:] / strengths[-dimensions:] ** 0.35
    return np.asarray(reduced / reduced.std(), "f4")


class _Student(torch.nn.Module):
    def __init__(self, vectors: Array, cues: int, votes: int) -> None:
        """The last dimension of every word is one, which gives the layer above its bias."""
        super().__init__()
        vectors = np.pad(
            np.pad(vectors, ((0, 2), (0, 0))), ((0, 0), (0, 1)), constant_values=1
        )  # with EDGE and UNKNOWN_WORD
        self.given = torch.tensor(vectors)
        self.learned = torch.nn.Embedding.from_pretrained(torch.zeros(vectors.shape), freeze=False, sparse=True)
        self.convolution = torch.nn.Linear(vectors.shape[1], 3 * CHANNELS + 2 * MEMORIES, bias=False)
        self.convolution.weight.data[3 * CHANNELS :][:MEMORIES, -1] = FIRST_KEEPING
        self.cues = torch.nn.Embedding.from_pretrained(torch.zeros(cues, CHANNELS), freeze=False)
        self.hidden = torch.nn.Linear(CHANNELS + votes, HIDDEN, bias=False)
        self.output = torch.nn.Linear(CHANNELS + votes + HIDDEN, CLASSES)

    def forward(
        self, rows: torch.Tensor, cues: torch.Tensor, present: torch.Tensor, votes: torch.Tensor
    ) -> torch.Tensor:
        rows = torch.where((torch.rand(rows.shape) < DROPPED_WORDS) & present, UNKNOWN_WORD, rows) % len(self.given)
        parts = self.convolution(self.given[rows] + self.learned(rows))
        before, word, after, keeps, writes = parts.split([CHANNELS] * 3 + [MEMORIES] * 2, dim=2)
        keeps = keeps[:, 1:-2].sigmoid()
        writes, memories = (1 - keeps) * writes[:, 1:-2].tanh(), [torch.zeros(len(rows), MEMORIES)]
        for keep, write in zip(keeps.unbind(1), writes.unbind(1), strict=True):
            memories.append(torch.addcmul(write, keep, memories[-1]))
        remembered = torch.nn.functional.pad(MEMORY_GAIN * torch.stack(memories, dim=1), (0, CHANNELS - MEMORIES))
        sums = before[:, :-2] + word[:, 1:-1] + after[:, 2:] + self.cues(cues[:, 1:-1]) + remembered
        pooled = torch.cat([(sums * present[:, 1:-1, None]).max(1).values.relu(), votes], dim=1)
        logits: torch.Tensor = self.output(torch.cat([pooled, self.hidden(pooled).relu()], dim=1))
        return logits


def trained(
    vectors: Array,
    inputs: Inputs,
    targets: Array,
    *,
    cues: int,
    epochs: int,
    word_rate: float,
    leaning: Sequence[float],
) -> dict[str, Array]:
    """The arrays of a `Network`. `word_rate` is how fast a word may move from the vector that it was given.

    `leaning` is added to the classes' logits, since the teachers call posts neutral less readily than people do.
    """
    torch.manual_seed(0)
    rng, student = np.random.default_rng(0), _Student(vectors, cues, inputs.votes.shape[1])
    dense = [parameter for parameter in student.parameters() if parameter is not student.learned.weight]
    optimizers = [
        torch.optim.AdamW(dense, 3e-3, weight_decay=0.02, fused=True),
        torch.optim.SparseAdam([student.learned.weight], word_rate),
    ]
    wanted, lengths, steps = (
        torch.tensor(targets).float(),
        inputs.batch.ends - inputs.batch.starts,
        len(targets) // BATCH_POSTS,
    )
    schedules = [torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, epochs * steps) for optimizer in optimizers]
    for epoch in range(epochs):
        by_length = np.array_split(np.argsort(lengths + 3 * rng.random(len(targets))), steps)
        for posts in (by_length[number] for number in rng.permutation(steps)):
            torch.autograd.backward(-(wanted[posts] * student(*inputs.padded(posts)).log_softmax(1)).sum(1).mean())
            for optimizer, schedule in zip(optimizers, schedules, strict=True):
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
        log.info("student: epoch %d of %d", epoch + 1, epochs)
    learned = {name: value.numpy() for name, value in student.state_dict().items()}
    vectors = student.given.numpy() + learned["learned.weight"]
    unit = np.abs(vectors).max(axis=0) / 127
    return {
        "vectors": (vectors / unit).round().astype(np.int8),
        "convolution": learned["convolution.weight"].T * unit[:, None],
        "cues": learned["cues.weight"],
        "hidden": learned["hidden.weight"],
        "output": learned["output.weight"],
        "bias": learned["output.bias"] + np.array(leaning, "f4"),
    }
