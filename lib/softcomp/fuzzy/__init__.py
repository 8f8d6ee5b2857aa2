"""Mitra and Pal (1995): a fuzzy multilayer perceptron that asks for evidence and gives rules."""

from softcomp.fuzzy.classifier import FuzzyMLPClassifier
from softcomp.fuzzy.consultation import Consultation
from softcomp.fuzzy.features import Clause
from softcomp.fuzzy.paths import backtrack, select_inputs
from softcomp.fuzzy.rulebase import RuleBase
from softcomp.fuzzy.rules import Rule, Rules
from softcomp.fuzzy.terms import (
    belief,
    class_memberships,
    grade,
    intensify,
    neuron_term,
    pi,
    term_memberships,
    word_vector,
)

__all__ = [
    "Clause",
    "Consultation",
    "FuzzyMLPClassifier",
    "Rule",
    "RuleBase",
    "Rules",
    "backtrack",
    "belief",
    "class_memberships",
    "grade",
    "intensify",
    "neuron_term",
    "pi",
    "select_inputs",
    "term_memberships",
    "word_vector",
]
