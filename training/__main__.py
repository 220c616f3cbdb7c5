"""Train the networks and write memkit/text/weights.npz.

python -m training DATA
"""

import argparse
import logging
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from memkit.arrays import Floats
from memkit.embedding import Embedder, Embedding
from memkit.embedding.choice import as_embedder
from memkit.embedding.words import word_vectors
from memkit.learning.builtin import relations
from memkit.text import judgement
from memkit.text.judgement import LASTING
from memkit.text.network import WEIGHTS, WORD_LISTS, Vocabulary, Words
from training import mixing, networks, pairing, public, vocabulary, written
from training.networks import Framed, Graded, Judged, Related
from training.written import Label, Pair, Sentence

Arrays = Mapping[str, Floats | torch.Tensor]
Vectors = Mapping[str, Floats]
Read = Mapping[str, tuple[Words, Floats]]


def own_sentences() -> list[Sentence]:
    """Our own English sentences, and those that are drawn from our matters and pairs."""
    rng = random.Random(0)
    own = list(written.sentences())
    own += [one for matter in written.matters() for one in written.sentences_on(matter, rng)]
    return [*own, *written.sentences_of(list(written.pairs()))]


def with_variations(own: list[Sentence], data: Path) -> list[Sentence]:
    """Our sentences, the public ones, and ours again in other company."""
    rng, labelled = random.Random(0), [one for one in own if one.label.kinds != LASTING]
    found = [
        *own,
        *public.sentences(data, rng),
        *mixing.mixed(labelled, 14000, rng),
        *mixing.placed(labelled, 400, rng),
        *mixing.fragments(labelled, 500, rng),
        *mixing.stressed(labelled, rng),
    ]
    return [mixing.hurried(one, rng) for one in found]


def drawn_pairs(rng: random.Random) -> list[Pair]:
    """Pairs that are drawn from our matters and sentences. Too many would drown the written."""
    matters = list(written.matters())
    facts = [one for one in matters if one.label.kinds == ("fact",) and one.sharers == 1]
    # Where someone lives and works is asked for most, and has the most values.
    drawn = matters * 2 + facts + [one for one in facts if len(one.values) >= 20] * 40
    found = [pair for one in drawn for pair in pairing.pairs_on(one, matters, rng)]
    return [*found, *pairing.strangers(list(written.sentences()), 4000, rng)]


def english_pairs(data: Path) -> list[Pair]:
    """All the English pairs to train on."""
    rng = random.Random(0)
    own = list(written.sentences())
    wishes = own + [one for each in written.matters() for one in written.sentences_on(each, rng)]
    asides = [one.text for one in own if one.label.kinds[0] in ("request", "question")]
    found = (
        *list(written.pairs()) * 2,
        *drawn_pairs(rng),
        *public.pairs(data, rng),
        *pairing.chatter(own, 3000, rng),
        *pairing.stories(rng),
        *pairing.errands(wishes, asides * 3 + public.requests(data)[::5], rng),
    )
    asking = [one.text for one in own if one.label.kinds == ("question",)]
    fillers = written.lines("fillers.txt")
    varied = [mixing.wordier(mixing.reported(pair, rng), fillers, asking, rng) for pair in found]
    return [*varied, *pairing.sequels(rng), *pairing.remarks(12000, rng)]


def train_words(sentences: list[Sentence], known: Vocabulary) -> Arrays:
    """The network that needs no embedder. It also tells English from other languages."""
    foreign = [Sentence.of(one.text, Label(("foreign",))) for one in written.sentences("foreign/*")]
    examples = []
    for sentence in (*sentences, *foreign * 2):
        words = known.read(sentence.text)
        examples.append(_judged(sentence, words, judgement.rows(words)))
    for line in written.flagged():
        words = known.read(line.text)
        examples.append(replace(_judged(line, words, judgement.rows(words)), begins=None))
    return networks.fit(lambda: networks.Judge(examples[0].words[1].shape[1]), examples, 16)


def read(texts: Iterable[str], known: Vocabulary, embedder: Embedder) -> Read:
    """Each text's words, and a row for each with the default embedder's vector for it."""
    found, distinct = {}, sorted(set(texts))
    for text, embedding in zip(distinct, _embedded(distinct, embedder), strict=True):
        words = known.read(text)
        vectors = word_vectors(words.spans, embedding.tokens, embedding.spans)
        found[text] = words, judgement.rows(words, vectors).astype(np.float16)
    return found


def train_minilm(alone: list[Sentence], inputs: Read) -> Arrays:
    """The network that judges a statement by itself, with the default embedder's word vectors.

    The public text is left out: its labels do not say whether a line can be read alone.
    """
    examples = [_judged(one, *inputs[one.text]) for one in alone]
    columns = examples[0].words[1].shape[1]
    return networks.fit(lambda: networks.Judge(columns, cuts=False), examples, 6)


def graded() -> dict[str, float]:
    """The graded lines with their worth, and some again after a heading."""
    worths = written.graded()
    return {text: worths[bare] for text, bare in mixing.headed(worths).items()} | worths


def train_worth(inputs: Read, start: Arrays) -> Arrays:
    """A network that grades a statement. It is given as much of each word as `start` was."""
    examples, columns = [], start["input.weight"].shape[1] - start["common.weight"].shape[1]
    for text, worth in graded().items():
        words, rows = inputs[text]
        examples.append(Graded((words.common, rows[:, :columns]), worth))
    return networks.fit(lambda: networks.Grader(examples[0]), examples, 3, start)


def train_frames(data: Path, known: Vocabulary, start: Arrays) -> Arrays:
    """The network that tells where a paste or some make-believe begins or ends."""
    examples, rng = [], random.Random(0)
    own = [*written.sentences(), *written.sentences("foreign/*"), *public.sentences(data, rng)]
    for frame, text in mixing.framed(own, rng):
        words = known.read(text.lower().replace("'", "") if rng.random() < 0.1 else text)
        examples.append(Framed((words.common, judgement.rows(words)), (frame,)))
    return networks.fit(lambda: networks.FrameJudge(examples[0]), examples, 8, start)


def train_pairs(pairs: list[Pair], known: Vocabulary, vectors: Vectors, start: Arrays) -> Arrays:
    """The network that relates two English statements."""
    examples = []
    for pair in pairs:
        old, new = known.read(pair.old), known.read(pair.new)
        sides = [
            (one.common, relations.rows(one, other).astype(np.float16))
            for one, other in ((old, new), (new, old))
        ]
        cosine = float(vectors[pair.old] @ vectors[pair.new])
        wholes = [relations.likeness(old, new, given) for given in (cosine, cosine, None)]
        examples.append(Related(sides, wholes, pair.relations))
    return networks.fit(lambda: networks.PairJudge(examples[0]), examples, 8, start)


def train_multilingual(data: Path, embedder: Embedder) -> dict[str, Arrays]:
    """The networks for other languages. They learn mostly from English: translations lie close."""
    rng = random.Random(0)
    sentences = [*written.sentences(), *list(written.sentences("foreign/*")) * 4]
    sentences += [one for matter in written.matters() for one in written.sentences_on(matter, rng)]
    sentences += list(public.sentences(data, rng))[::8]
    embeddings = embedder.embed_passages([one.text for one in sentences])
    judged = [
        Judged(judgement.vector_rows(embedding.vector), [], [(0, 1, sentence.label)])
        for sentence, embedding in zip(sentences, embeddings, strict=True)
    ]
    width, pairs = len(embeddings[0].vector), [*written.pairs(), *drawn_pairs(rng)]
    return {
        "multilingual": networks.fit(lambda: networks.Judge(width, 0, cuts=False), judged, 8),
        "multilingual pairs": train_vector_pairs(pairs, _vectors(pairs, embedder)),
    }


def train_vector_pairs(pairs: list[Pair], vectors: Vectors) -> Arrays:
    """A network that relates two statements by their vectors alone."""
    examples = [
        Related((), [relations.compared(vectors[one.old], vectors[one.new])], one.relations)
        for one in pairs
    ]
    return networks.fit(lambda: networks.VectorPairJudge(examples[0]), examples, 8)


def save(known: Vocabulary, trained: Mapping[str, Arrays]) -> None:
    """Write each array in whole numbers, few enough of them that the file stays under 2 MB."""
    lists = known.common, known.stems, sorted(known.courtesies)
    stored = {
        name: np.frombuffer("\n".join(words).encode(), np.uint8)
        for name, words in zip(WORD_LISTS, lists, strict=True)
    }
    for network, arrays in {"vocabulary": {"meanings": known.meanings}, **trained}.items():
        for name, values in arrays.items():
            array = np.asarray(values)
            step = np.float32(np.abs(array).max() / (15 if network == "vocabulary" else 100))
            stored[f"{network}/{name}"] = np.round(array / step).astype(np.int8)
            stored[f"step/{network}/{name}"] = step
    np.savez_compressed(WEIGHTS, **stored)


def _judged(sentence: Sentence, words: Words, rows: Floats) -> Judged:
    """A sentence to be judged whole, and clause by clause."""
    starts, length = [start for start, _ in words.spans], len(words.spans)
    ends = np.searchsorted(starts, np.cumsum([len(text) for text, _ in sentence.clauses])).tolist()
    spans = [
        (first, stop, label)
        for first, stop, (_, label) in zip([0, *ends], ends, sentence.clauses, strict=False)
        if first < stop
    ]
    begins = [first for first, _, _ in spans[1:]]
    if begins:
        changes = max((label.changes or "" for _, _, label in spans), key=["no", "", "yes"].index)
        spans.append((0, length, replace(sentence.label, changes=changes or None, alone=None)))
    return Judged((words.common, rows.astype(np.float16, copy=False)), begins, spans)


def _vectors(pairs: Sequence[Pair], embedder: Embedder) -> Vectors:
    texts = sorted({text for pair in pairs for text in (pair.old, pair.new)})
    return dict(zip(texts, (one.vector for one in _embedded(texts, embedder)), strict=True))


def _embedded(texts: Sequence[str], embedder: Embedder) -> Iterator[Embedding]:
    """A few at a time, since the vectors of all their tokens would fill the memory."""
    for first in range(0, len(texts), 2000):
        yield from embedder.embed_passages(texts[first : first + 2000])


def main() -> None:
    """Make all the weights again."""
    parser = argparse.ArgumentParser(description="Train the built-in learner.")
    parser.add_argument("data", type=Path, help="the folder of public text: see README.md")
    data = parser.parse_args().data
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    torch.set_num_threads(1)  # so that each run gives the same weights
    torch.set_flush_denormal(True)
    own, pairs, embedder = own_sentences(), english_pairs(data), as_embedder()
    sentences = with_variations(own, data)
    known = vocabulary.make((one.text for one in sentences), embedder)
    words, vectors = train_words(sentences, known), _vectors(pairs, embedder)
    alone = [*mixing.statements(own, random.Random(0)), *written.flagged()]
    inputs = read([*(one.text for one in alone), *graded()], known, embedder)
    minilm = train_minilm(alone, inputs)
    trained = {
        "words": words,
        "minilm": minilm,
        "worth": train_worth(inputs, words),
        "minilm worth": train_worth(inputs, minilm),
        "frames": train_frames(data, known, words),
        "pairs": train_pairs(pairs, known, vectors, words),
        "minilm pairs": train_vector_pairs(pairs, vectors),
        **train_multilingual(data, as_embedder(judgement.MULTILINGUAL)),
    }
    save(known, trained)


if __name__ == "__main__":
    main()
