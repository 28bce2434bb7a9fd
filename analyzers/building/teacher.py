"""A fine-tuned RoBERTa, far too slow for the stream, whose answers the fast model learns to copy."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from analyzers.building.corpora import LABELLED_SETS, sentiment_set

ENCODER = "FacebookAI/roberta-base"
FROZEN_LAYERS = 4
MOST_FROM_OTHER_SETS = 12_000

log = logging.getLogger(__name__)


class Teacher(torch.nn.Module):
    """Each labelled set draws its own line around "neutral", so each adds a head to a shared one."""

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        self.encoder = AutoModel.from_pretrained(
            ENCODER, add_pooling_layer=False, attention_probs_dropout_prob=0.0, hidden_dropout_prob=0.0
        )
        self.heads = torch.nn.Linear(self.encoder.config.hidden_size, 3 * (1 + len(LABELLED_SETS)))

    def forward(self, texts: list[str]) -> tuple[torch.Tensor, torch.Tensor]:
        """One vector for each text, and its class logits under each set's head."""
        batch = self.tokenizer(
            [" " + text for text in texts], padding=True, truncation=True, max_length=64, return_tensors="pt"
        )
        with torch.autocast("cpu", torch.bfloat16):
            states = self.encoder(**batch).last_hidden_state
        mask = batch["attention_mask"].unsqueeze(-1)
        vectors = (states.float() * mask).sum(1) / mask.sum(1)
        heads = self.heads(vectors).view(len(texts), -1, 3)
        return vectors, heads[:, :1] + heads[:, 1:]

    def batches(self, texts: list[str], size: int) -> Iterator[NDArray[np.int64]]:
        """Indexes of texts of like length, so that little time goes on padding."""
        order = np.argsort([len(ids) for ids in self.tokenizer(texts)["input_ids"]], kind="stable")
        return iter(np.array_split(order, -(-len(order) // size)))

    def read(self, texts: list[str]) -> tuple[NDArray[np.float16], NDArray[np.float32]]:
        """`forward` over any number of texts."""
        vectors = np.empty((len(texts), self.heads.in_features), np.float16)
        logits = np.empty((len(texts), len(LABELLED_SETS), 3), np.float32)
        self.eval().encoder.bfloat16()
        with torch.inference_mode():
            for batch in self.batches(texts, 96):
                vectors[batch], logits[batch] = self([texts[i] for i in batch])
        return vectors, logits


def fine_tuned(data: Path) -> Teacher:
    """One pass over the labelled training sets."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    examples = []
    for head, name in enumerate(LABELLED_SETS):
        texts, labels = sentiment_set(data, name)
        chosen = rng.permutation(len(texts))[: None if name == "tweeteval" else MOST_FROM_OTHER_SETS]
        examples += [(texts[i], labels[i], head) for i in chosen]
    examples = [examples[i] for i in rng.permutation(len(examples))]

    teacher = Teacher()
    teacher.train()
    teacher.encoder.embeddings.requires_grad_(False)
    teacher.encoder.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)
    batches = list(teacher.batches([text for text, _, _ in examples], 48))
    optimizer = torch.optim.AdamW([p for p in teacher.parameters() if p.requires_grad], 4e-5, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min((step + 1) / 80, 1 - step / len(batches)))
    for step, number in enumerate(rng.permutation(len(batches))):
        words, classes, heads = zip(*(examples[i] for i in batches[number]), strict=True)
        logits = teacher(list(words))[1][range(len(words)), heads]
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor(classes))
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(teacher.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 50 == 0:
            log.info("teacher: step %d of %d, loss %.2f", step, len(batches), loss.item())
    return teacher
