"""Reads an OpenAPI document and a value. The value has to fit the schema `Everything`, and wrong ones must not."""

import json
import re
import sys
from datetime import datetime

document, sample = json.load(sys.stdin)
TYPES = {"object": [dict], "array": [list], "string": [str], "boolean": [bool], "null": [type(None)],
         "integer": [int], "number": [int, float]}


def resolved(reference):
    return document["components"]["schemas"][reference.removeprefix("#/components/schemas/")]


KEYWORDS = {
    "type": lambda name, value: type(value) in TYPES[name],
    "$ref": lambda reference, value: fits(resolved(reference), value),
    "anyOf": lambda choices, value: any(fits(choice, value) for choice in choices),
    "oneOf": lambda choices, value: sum(fits(choice, value) for choice in choices) == 1,
    "enum": lambda words, value: value in words,
    "minimum": lambda bound, value: value >= bound,
    "maximum": lambda bound, value: value <= bound,
    "minLength": lambda bound, value: len(value) >= bound,
    "maxLength": lambda bound, value: len(value) <= bound,
    "minItems": lambda bound, value: len(value) >= bound,
    "maxItems": lambda bound, value: len(value) <= bound,
    "uniqueItems": lambda _, value: len(set(value)) == len(value),
    "items": lambda schema, value: all(fits(schema, item) for item in value),
    "prefixItems": lambda schemas, value: all(map(fits, schemas, value)),
    "properties": lambda schemas, value: all(fits(schemas.get(key, {}), value[key]) for key in value),
    "required": lambda keys, value: all(key in value for key in keys),
    "additionalProperties": lambda schema, value: (len(value) == 1 if schema is False
                                                   else all(fits(schema, item) for item in value.values())),
    "propertyNames": lambda schema, value: all(re.search(schema["pattern"], key) for key in value),
    "format": lambda name, value: name == "date-time" and datetime.fromisoformat(value).tzinfo is not None,
    "default": lambda *_: True,
}


def fits(schema, value):
    return all(KEYWORDS[keyword](argument, value) for keyword, argument in schema.items())


everything = resolved("Everything")
assert fits(everything, sample)
assert set(everything["properties"]) - set(everything["required"]) == {"absent", "initial"}
for key, wrong in [("the_id", 256), ("scalars", [True, "ab", None, 0]), ("floats", ["nan"]), ("initial", "Blue"),
                   ("byNumber", {"01": "Dot"}), ("byNumber", {"1": {"Pair": [1]}}), ("byName", {"a": 1}),
                   ("trees", ["Leaf", {"Node": {"left": "Leaf", "value": 1, "right": "Leaf"}}]), ("children", [{}]),
                   ("since", "2030-05-01T09:30:00")]:
    assert not fits(everything, {**sample, key: wrong}), key
for reference in re.findall(r'"\$ref": "(.*?)"', json.dumps(document)):
    assert re.fullmatch(r"#/components/schemas/[\w.-]+", reference, re.ASCII) and resolved(reference) is not None
