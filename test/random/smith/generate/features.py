"""Swarm testing: each batch leaves out parts of the language.

That makes the others denser, and the compiler takes other paths for an executable with no Drop, tasks or arenas.
"""

from enum import Enum, auto
from random import Random

BATCH = 50


class Feature(Enum):
    ARITHMETIC = auto()
    FLOATS = auto()
    MAPS = auto()
    ENUMS = auto()
    SHARED = auto()
    HEAP = auto()
    WEAK = auto()
    DROP = auto()
    INOUT = auto()
    CLOSURES = auto()
    GENERICS = auto()
    PROTOCOLS = auto()
    SERVICES = auto()
    THROWS = auto()
    LOOPS = auto()
    CONSTANTS = auto()
    DERIVE = auto()
    ARENAS = auto()
    TASKS = auto()
    CHARS = auto()
    SETS = auto()
    RECORDS = auto()
    NEWTYPES = auto()
    PHANTOMS = auto()
    DEFAULTS = auto()
    META = auto()
    EQUALS = auto()
    SCOPEABLE = auto()
    # Types that nest objects and hooks in each other, and code that changes them while they are in use.
    MEDDLING = auto()
    CYCLES = auto()
    # `match &place`, `if val ... = &place` and `for x in &place`.
    LENDING = auto()
    DEFER = auto()
    LABELS = auto()
    LIST_PATTERNS = auto()
    # Chains of conditions and bindings.
    CONDITIONS = auto()
    STRUCT_UPDATES = auto()
    # Slices, and assignments such as `x = x + y`.
    PIECES = auto()
    LOCAL_FUNCTIONS = auto()
    ITERATORS = auto()
    ARRAYS = auto()
    DYN_ERRORS = auto()
    FORMATS = auto()
    BYTES = auto()
    LAMBDA_PATTERNS = auto()


CHANCES = {
    Feature.INOUT: 0.85, Feature.LOOPS: 0.8, Feature.CLOSURES: 0.7, Feature.SHARED: 0.7, Feature.DROP: 0.5,
    Feature.SCOPEABLE: 0.45, Feature.META: 0.4, Feature.CYCLES: 0.4, Feature.ARITHMETIC: 0.35, Feature.ARENAS: 0.35,
    Feature.MAPS: 0.3, Feature.NEWTYPES: 0.3, Feature.PHANTOMS: 0.3, Feature.WEAK: 0.25, Feature.TASKS: 0.25,
    Feature.CHARS: 0.25, Feature.SETS: 0.2, Feature.RECORDS: 0.2, Feature.DERIVE: 0.15, Feature.BYTES: 0.25,
    Feature.ITERATORS: 0.4, Feature.FORMATS: 0.3, Feature.ARRAYS: 0.45}


def features_of(seed: int) -> frozenset[Feature]:
    dice = Random(f"batch {seed // BATCH}")
    return frozenset(feature for feature in Feature if dice.random() < CHANCES.get(feature, 0.6))
