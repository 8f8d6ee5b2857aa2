import pytest

from softcomp import data, fuzzy

FORMANTS = ["F0", "F1", "F2", "F3"]


@pytest.fixture(scope="session")
def vowels():
    """Training rows and labels, then those of the held-out speakers."""
    table = data.load("peterson_barney")
    held_out = table["speaker"] % 4 == 0
    train, test = table[~held_out], table[held_out]
    return train[FORMANTS], train["vowel"], test[FORMANTS], test["vowel"]


@pytest.fixture(scope="session")
def net(vowels):
    return fuzzy.FuzzyMLPClassifier(random_state=0).fit(*vowels[:2])


@pytest.fixture(scope="session")
def paper(vowels):
    return fuzzy.FuzzyMLPClassifier.paper(random_state=0).fit(*vowels[:2])
