"""LLVM's integer operators on single lanes, from the Language Reference. Nothing here comes from bitsat."""

import enum
import operator
from collections.abc import Callable, Collection


class Unsettled(enum.Enum):
    POISON = "poison"
    # The freeze of poison, or undef: no poison, but any number.
    ARBITRARY = "arbitrary"
    # It depends on an arbitrary number whether this is poison.
    UNKNOWN = "unknown"


Lane = int | Unsettled
POISON, ARBITRARY, UNKNOWN = Unsettled


class UndefinedBehaviour(Exception):
    pass


class Inconclusive(Exception):
    """The run depends on an arbitrary number, or on an instruction that is not modelled."""


def signed(value: int, width: int) -> int:
    return value - (value >> width - 1 << width)


def fits(value: int, width: int, is_signed: bool) -> bool:
    return -(1 << width - 1) <= value < 1 << width - 1 if is_signed else 0 <= value < 1 << width


ARITHMETIC: dict[str, Callable[[int, int], int]] = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
BITWISE: dict[str, Callable[[int, int], int]] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
SHIFTS = ("shl", "lshr", "ashr")
DIVISIONS = ("udiv", "sdiv", "urem", "srem")
BINARY = (*ARITHMETIC, *BITWISE, *SHIFTS, *DIVISIONS)


def shift(name: str, flags: Collection[str], width: int, value: int, amount: int) -> Lane:
    if amount >= width:
        return POISON
    if name == "shl":
        wraps_unsigned = "nuw" in flags and not fits(value << amount, width, is_signed=False)
        wraps_signed = "nsw" in flags and not fits(signed(value, width) << amount, width, is_signed=True)
        return POISON if wraps_unsigned or wraps_signed else value << amount
    if "exact" in flags and value % (1 << amount):
        return POISON
    return (value if name == "lshr" else signed(value, width)) >> amount


def division(name: str, flags: Collection[str], width: int, left: int, right: int) -> Lane:
    if name[0] == "s":
        left, right = signed(left, width), signed(right, width)
    quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    remainder = left - quotient * right
    if "exact" in flags and remainder:
        return POISON
    return quotient if name.endswith("div") else remainder


def check_division(name: str, width: int, left: Lane, right: Lane) -> None:
    if right in (0, POISON):
        raise UndefinedBehaviour
    if not isinstance(right, int):
        raise Inconclusive
    if name[0] == "s" and signed(right, width) == -1:
        if left in (1 << width - 1, POISON):
            raise UndefinedBehaviour
        if not isinstance(left, int):
            raise Inconclusive


def binary(name: str, flags: Collection[str], width: int, left: int, right: int) -> Lane:
    """The result is not yet cut to the width."""
    if name in BITWISE:
        return POISON if "disjoint" in flags and left & right else BITWISE[name](left, right)
    if name in SHIFTS:
        return shift(name, flags, width, left, right)
    if name in DIVISIONS:
        return division(name, flags, width, left, right)
    if any(flag in flags and overflows(sign + name, width, left, right) for flag, sign in [("nuw", "u"), ("nsw", "s")]):
        return POISON
    return ARITHMETIC[name](left, right)


def exactly(name: str, width: int, left: int, right: int) -> int:
    """An operator such as `sadd` over the integers."""
    if name[0] == "s":
        left, right = signed(left, width), signed(right, width)
    return ARITHMETIC[name[1:]](left, right)


def overflows(name: str, width: int, left: int, right: int) -> bool:
    return not fits(exactly(name, width, left, right), width, is_signed=name[0] == "s")


def compare(predicate: str, flags: Collection[str], width: int, left: int, right: int) -> Lane:
    if "samesign" in flags and (left ^ right) >> width - 1:
        return POISON
    if predicate[0] == "s":
        left, right = signed(left, width), signed(right, width)
    return int(getattr(operator, predicate[-2:])(left, right))


def cast(name: str, flags: Collection[str], width: int, to: int, value: int) -> Lane:
    if "nneg" in flags and signed(value, width) < 0:
        return POISON
    if "nuw" in flags and not fits(value, to, is_signed=False):
        return POISON
    if "nsw" in flags and not fits(signed(value, width), to, is_signed=True):
        return POISON
    return signed(value, width) if name == "sext" else value


def intrinsic(name: str, width: int, *arguments: int) -> Lane:
    first = arguments[0]
    ordered = [signed(value, width) if name[0] == "s" else value for value in arguments]
    match name:
        case "ctpop":
            return first.bit_count()
        case "ctlz" | "cttz" if first == 0:
            return POISON if arguments[1] else width
        case "ctlz":
            return width - first.bit_length()
        case "cttz":
            return (first & -first).bit_length() - 1
        case "abs":
            return POISON if arguments[1] and first == 1 << width - 1 else abs(signed(first, width))
        case "bitreverse":
            return int(f"{first:0{width}b}"[::-1], 2)
        case "bswap":
            return int.from_bytes(first.to_bytes(width // 8, "little"), "big")
        case "fshl":
            return (first << width | arguments[1]) << arguments[2] % width >> width
        case "fshr":
            return (first << width | arguments[1]) >> arguments[2] % width
        case "umin" | "smin":
            return min(ordered)
        case "umax" | "smax":
            return max(ordered)
        case "ucmp" | "scmp":
            return (ordered[0] > ordered[1]) - (ordered[0] < ordered[1])
        case "uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat":
            lowest = -(1 << width - 1) if name[0] == "s" else 0
            return min(max(exactly(name[:4], width, first, arguments[1]), lowest), lowest + (1 << width) - 1)
    raise Inconclusive
