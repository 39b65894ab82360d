"""Writes the data of the examples, from scikit-learn and Debian's `fortunes`, next to this file."""

import csv
import json
import random
import sys
from pathlib import Path

from sklearn import datasets

FORTUNES = Path("/usr/share/games/fortunes")
TOPICS = (
    "computers",
    "definitions",
    "law",
    "politics",
    "science",
    "songs-poems",
    "startrek",
    "work",
)


def write_tables(folder: Path) -> None:
    cancer = datasets.load_breast_cancer()
    diabetes = datasets.load_diabetes(scaled=False)
    digits = datasets.load_digits()
    for name, data, column, labels in [
        ("breast-cancer", cancer, "diagnosis", cancer.target_names[cancer.target]),
        ("diabetes", diabetes, "progression", diabetes.target),
        ("digits", digits, "digit", digits.target),
    ]:
        with open(folder / f"{name}.csv", "w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([*data.feature_names, column])
            writer.writerows([*row, label] for row, label in zip(data.data, labels, strict=True))


def write_fortunes(folder: Path) -> None:
    seen = set()
    with open(folder / "fortunes.jsonl", "w") as file:
        for topic in TOPICS:
            for text in (FORTUNES / topic).read_text(errors="replace").split("\n%\n"):
                # A repeated one could end up in two splits.
                if (words := " ".join(text.split())) and words not in seen:
                    seen.add(words)
                    print(json.dumps({"text": words, "topic": topic}), file=file)


def write_sequences(folder: Path) -> None:
    """Made up: rising numbers. In half of the rows, one is replaced by a number that cannot fit."""
    chance = random.Random(0)
    with open(folder / "sequences.jsonl", "w") as file:
        for row in range(3000):
            numbers = sorted(chance.sample(range(30), chance.randint(6, 14)))
            wrong = [chance.randrange(2, len(numbers) - 2)] if row % 2 else []
            for position in wrong:
                below, above = numbers[position - 2], numbers[position + 2]
                numbers[position] = chance.choice([n for n in range(30) if not below < n < above])
            text = " ".join(map(str, numbers))
            print(json.dumps({"text": text, "rising": not wrong, "wrong": wrong}), file=file)


if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    write_tables(target)
    write_sequences(target)
    if (FORTUNES / TOPICS[0]).exists():
        write_fortunes(target)
    else:
        print("for the text examples, install Debian's package `fortunes` and run this again")
