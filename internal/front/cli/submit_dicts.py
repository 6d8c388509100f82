"""Makes agg and fillna take a dict as classic Spark does.

There the dict of agg becomes a Java HashMap and then a Scala Map, so the order of the columns
follows from the hashes of their names. A job that goes on by position, as toDF and union do, was
written for that order.
"""

from typing import Any

# The column of {"a": "mean"} is called avg(a).
FUNCTION_NAMES = {"average": "avg", "mean": "avg", "size": "count", "std": "stddev"}

INT_MASK = 0xFFFFFFFF
SCALA_SMALL_MAP = 4  # A Map of up to this many keys keeps the order that it is given.
TRIE_BITS = 5


def java_hash(name: str) -> int:
    units = name.encode("utf-16-be", "surrogatepass")
    code = 0
    for at in range(0, len(units), 2):
        code = (31 * code + int.from_bytes(units[at : at + 2], "big")) & INT_MASK
    return code


def in_java_order(names: list[str]) -> list[str]:
    buckets = 16
    while len(names) > buckets * 3 // 4:
        buckets *= 2

    def bucket(name: str) -> int:
        code = java_hash(name)
        return (code ^ code >> 16) % buckets

    return sorted(names, key=bucket)


def scala_hash(name: str) -> int:
    code = java_hash(name)
    code = (code + ~(code << 9)) & INT_MASK
    code ^= code >> 14
    code = (code + (code << 4)) & INT_MASK
    return code ^ code >> 10


def in_trie_order(names: list[str], shift: int = 0) -> list[str]:
    """A node of Scala's trie gives the keys that are alone in a slot, and then its subtrees."""
    if shift >= INT_MASK.bit_length():  # Their hashes are equal.
        return names
    by_slot: dict[int, list[str]] = {}
    for name in names:
        by_slot.setdefault((scala_hash(name) >> shift) % (1 << TRIE_BITS), []).append(name)
    slots = [by_slot[slot] for slot in sorted(by_slot)]
    ordered = [slot[0] for slot in slots if len(slot) == 1]
    for slot in slots:
        if len(slot) > 1:
            ordered += in_trie_order(slot, shift + TRIE_BITS)
    return ordered


def as_classic(functions: dict[str, str]) -> dict[str, str]:
    names = in_java_order(list(functions))
    if len(names) > SCALA_SMALL_MAP:
        names = in_trie_order(names)
    return {name: FUNCTION_NAMES.get(functions[name].lower(), functions[name]) for name in names}


def adapt_agg(owner: Any) -> None:
    """owner is the class DataFrame or GroupedData."""
    in_given_order = owner.agg

    def agg(self: Any, *exprs: Any) -> Any:
        is_dict = len(exprs) == 1 and isinstance(exprs[0], dict)
        if is_dict and all(isinstance(text, str) for pair in exprs[0].items() for text in pair):
            return in_given_order(self, as_classic(exprs[0]))
        return in_given_order(self, *exprs)

    owner.agg = agg


def adapt_fillna(module: Any) -> None:
    """A dict's value is cast to its column's type, where a lone value fills only its own kind.

    The client sends a dict of one entry as a lone value, so that entry is sent twice.
    """
    as_lone_value = module.DataFrame.fillna

    def fillna(self: Any, value: Any, subset: Any = None) -> Any:
        if isinstance(value, dict) and len(value) == 1:
            [(name, filler)] = value.items()
            if isinstance(name, str) and isinstance(filler, (bool, int, float, str)):
                twice = module.plan.NAFill(self._plan, [name, name], [filler, filler])
                return module.DataFrame(twice, self._session)
        return as_lone_value(self, value, subset)

    module.DataFrame.fillna = fillna
