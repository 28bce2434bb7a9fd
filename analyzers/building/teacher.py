"""Fine-tuned encoders, far too slow for the stream, whose answers the fast models learn to copy."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from analyzers.arrays import Array
from analyzers.building.corpora import LABELLED_SETS, LABELS, examples, sentiment_set

ENGLISH_ENCODER = "distilbert/distilroberta-base"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Each labelled set draws its own line around "neutral", so each adds a head to a shared one.
HEADS = (*LABELLED_SETS, "examples")
VOICE = {"tweeteval": 0.6, "kaggle": 0.15, "examples": 0.25}  # whose lines the finished teacher speaks with
BATCH_TEXTS, LONGEST_TOKENS = 48, 64
MOST_FROM_OTHER_SETS = 6_000
LAST_STRETCH = 0.2  # the share of the public sets that is kept back, to be mixed with our examples at the end

Lesson = tuple[str, int, int]  # a text, its class and its head

log = logging.getLogger(__name__)


class Teacher:
    """A Hugging Face classifier of three equally common classes. Its folder can be given to `--model`."""

    def __init__(self, name: str | Path, **settings: Any) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSequenceClassification.from_pretrained(name, **settings)

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)
        self.model.save_pretrained(folder)

    def encoded(self, texts: list[str]) -> Any:
        return self.tokenizer(texts, padding=True, truncation=True, max_length=LONGEST_TOKENS, return_tensors="pt")

    def batches(self, texts: list[str], size: int) -> list[Array]:
        """Indexes of texts of like length, so that little time goes on padding."""
        order = np.argsort([len(ids) for ids in self.tokenizer(texts)["input_ids"]], kind="stable")
        return np.array_split(order, -(-len(order) // size))

    def logits(self, texts: list[str]) -> Array:
        logits = np.empty((len(texts), len(LABELS)), np.float32)
        for rows, _, output in self._outputs(texts):
            logits[rows] = output.logits.float()
        return logits

    def vectors(self, texts: list[str]) -> Array:
        """The mean of each text's last states."""
        vectors = np.empty((len(texts), self.model.config.hidden_size), np.float16)
        for rows, mask, output in self._outputs(texts, output_hidden_states=True):
            vectors[rows] = (output.hidden_states[-1].float() * mask).sum(1) / mask.sum(1)
        return vectors

    def _outputs(self, texts: list[str], **asked: bool) -> Iterator[tuple[Array, Any, Any]]:
        self.model.eval().bfloat16()
        with torch.inference_mode():
            for rows in self.batches(texts, 128):
                batch = self.encoded([texts[row] for row in rows])
                yield rows, batch["attention_mask"].unsqueeze(-1), self.model(**batch, **asked)


def fine_tuned(data: Path, encoder: str, folders: list[str], rate: float, most: int | None = None) -> Teacher:
    """One pass over `most` posts of the public sets, then over the rest with the examples in these folders."""
    torch.manual_seed(0)
    rng, public = np.random.default_rng(0), list[Lesson]()
    for head, name in enumerate(LABELLED_SETS):
        texts, labels = sentiment_set(data, name)
        chosen = rng.permutation(len(texts))[: None if name == "tweeteval" else MOST_FROM_OTHER_SETS]
        public += [(texts[row], labels[row], head) for row in chosen]
    public = [public[row] for row in rng.permutation(len(public))[:most]]
    last = int(len(public) * (1 - LAST_STRETCH))

    no_dropout = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0}
    teacher = Teacher(encoder, num_labels=len(LABELS) * (1 + len(HEADS)), **no_dropout)
    teacher.model.train()
    teacher.model.base_model.embeddings.requires_grad_(False)
    layers = teacher.model.base_model.encoder.layer
    layers[: len(layers) // 3].requires_grad_(False)
    optimizer = torch.optim.AdamW([one for one in teacher.model.parameters() if one.requires_grad], fused=True)
    _train(teacher, optimizer, public[:last], rate, 0.6 * rate)
    ours = [(one.text, one.label, len(LABELLED_SETS)) for folder in folders for one in examples(folder)]
    _train(teacher, optimizer, public[last:] + 2 * ours, 0.6 * rate, 0)
    _merge_heads(teacher.model, public + ours)
    return teacher


def _train(teacher: Teacher, optimizer: Any, lessons: list[Lesson], first_rate: float, last_rate: float) -> None:
    rng = np.random.default_rng(0)
    lessons = [lessons[row] for row in rng.permutation(len(lessons))]
    batches = teacher.batches([text for text, _, _ in lessons], BATCH_TEXTS)
    for step, number in enumerate(rng.permutation(len(batches))):
        warmth = 1 if last_rate == 0 else min((step + 1) / 60, 1)
        optimizer.param_groups[0]["lr"] = warmth * np.interp(step, [0, len(batches)], [first_rate, last_rate])
        texts, classes, heads = zip(*(lessons[row] for row in batches[number]), strict=True)
        with torch.autocast("cpu", torch.bfloat16):
            logits = teacher.model(**teacher.encoded(list(texts))).logits.float().view(len(texts), -1, len(LABELS))
        own = logits[:, 0] + logits[range(len(texts)), [1 + head for head in heads]]
        loss = torch.nn.functional.cross_entropy(own, torch.tensor(classes))
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(teacher.model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        if step % 50 == 0:
            log.info("teacher: step %d of %d, loss %.2f", step, len(batches), loss.item())


def _merge_heads(model: Any, lessons: list[Lesson]) -> None:
    """Leaves one head, with each set's own mix of classes taken out."""
    counts = np.zeros((len(HEADS), len(LABELS)))
    for _, label, head in lessons:
        counts[head, label] += 1
    shares = torch.tensor([1.0, *(VOICE.get(name, 0.0) for name in HEADS)])
    priors = shares[1:] @ torch.tensor(np.log(counts / counts.sum(axis=1, keepdims=True))).float()
    layer = getattr(model.classifier, "out_proj", model.classifier)
    layer.weight = torch.nn.Parameter(
        torch.einsum("h,hcd->cd", shares, layer.weight.view(len(shares), len(LABELS), -1))
    )
    layer.bias = torch.nn.Parameter(shares @ layer.bias.view(len(shares), -1) - priors)
    model.config.id2label, model.config.label2id = dict(enumerate(LABELS)), {name: n for n, name in enumerate(LABELS)}
