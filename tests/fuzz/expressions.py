"""Random Java expressions over a fixed set of variables."""

import random
import re
from dataclasses import dataclass, field

from features import Mix

VARIABLES = {
    "int": ["i0", "i1", "i2", "i3"],
    "long": ["l0", "l1"],
    "float": ["f0"],
    "double": ["d0", "d1"],
    "boolean": ["z0"],
    "Node": ["n0", "n1", "n2"],
    "Object": ["o0"],
    "Integer": ["w0"],
    "String": ["s0"],
    "int[]": ["ia0", "ia1"],
    "long[]": ["la0"],
    "double[]": ["da0"],
    "byte[]": ["ba0"],
    "Node[]": ["na0"],
    "char[]": ["ca0"],
    "short[]": ["sa0"],
    "float[]": ["fa0"],
    "boolean[]": ["za0"],
}
INTEGERS = "0 1 2 3 4 5 7 8 10 16 31 32 33 63 100 127 128 255 256 1000 0x7fff 0xffff -1 -2 -3 -8 -128"
CONSTANTS = {
    "int": f"{INTEGERS} 0x7fffffff 0x7ffffffe 0x80000000 0x80000001 0x40000000".split(),
    "long": [f"{n}L" for n in f"{INTEGERS} 0xffffffff 0x80000000 0x7fffffffffffffff 0x8000000000000000".split()],
    "float": ["0f", "-0f", "1f", "0.1f", "3e9f", "Float.NaN"],
    "double": ["0.0", "-0.0", "1.0", "2.0", "0.1", "-7.5", "1e19", "Double.NaN", "Double.POSITIVE_INFINITY"],
    "boolean": ["true", "false"],
    "String": ['"abc"', '"abcdefghijklmnopqrstuvwxyz"', '"\\u20ac"'],
}
# `<type>` is an expression of that type, `<@type>` a variable, `<#type>` a constant and `<a|b>` one of the words.
INTEGER_FORMS = """T <+|-|*|&|^|+|-> T; T <+|-|*|&|^|or> <#T>; T </|%> (T or 1); T </|%> (<#T> or 4); T </|%> T
    T <shl|shr|ushr> <int>; T <shl|shr|ushr> <#int>; <-|~> T; Math.<min|max>(T, T); Math.abs(T); <boolean> ? T : T
    <@T><++|-->; Math.<addExact|subtractExact|multiplyExact|floorMod>(T, <#T>); (type) <double>; (type) <float>"""
FLOAT_FORMS = """T <+|-|*|/|+|*> T; T % T; - T; Math.abs(T); Math.<min|max>(T, T); <boolean> ? T : T; Math.fma(T, T, T)
    (type) <int>; (type) <long>; (type) <double>; (type) <float>"""
FORMS = {
    "int": INTEGER_FORMS
    + """
    (int) <long>; (int) (<byte|short|char>) <int>; <@int[]>[<index>]; <@int[]>[<index>]; (int) <@byte[]>[<index>]
    <@int[]>.length; (int) <Node>.<i|i|i|b|s|c|v>; <@Node>.i; <Node>.<weigh|locked>(<int>); counter; (int) <Integer>
    ((Scorer) <Node>).<score|twice>(<int>); Integer.<bitCount|numberOfLeadingZeros|numberOfTrailingZeros>(<int>)
    Integer.<reverseBytes|signum>(<int>); Integer.<compare|compareUnsigned|rotateLeft>(<int>, <int>)
    Long.compare(<long>, <long>); Float.floatToIntBits(<float>); Double.compare(<double>, <double>)
    new Pair(<int>, <Node>).first(); <String>.<length|hashCode>(); <String>.compareTo(<String>)
    <String>.indexOf(<int>); (int) <String>.charAt(<index>); <call>; <call>; new int[] {<int>, <int>}[<int> & 1]
    java.util.Arrays.mismatch(<@int[]>, <@int[]>); java.util.Objects.checkIndex(<int>, <int>)""",
    "long": INTEGER_FORMS
    + """
    (long) <int>; <int> & 0xffffffffL; <@long[]>[<index>]; <Node>.l; Math.multiplyHigh(T, T); Long.reverseBytes(T)
    Double.doubleToLongBits(<double>); Long.rotateLeft(T, <#int>); Math.round(<double>)""",
    "float": FLOAT_FORMS + "; <Node>.f",
    "double": FLOAT_FORMS + "; <Node>.d; <@double[]>[<index>]; Math.<sqrt|floor|ceil|rint>(T)",
    "boolean": """<int> <lt|le|gt|ge|==|!=> <int>; <@int> <lt|le|gt|ge|==|!=> <#int>; <@int> <lt|le|gt|ge> <@int>
    <long> <lt|le|gt|ge|==|!=> <long>; <double> <lt|le|gt|ge|==|!=> <double>; <float> <lt|le|gt|ge|==|!=> <float>
    (<int> & <#int>) == 0; (<int> & 1) != 0; ! T; T <&&|oror|^> T; <Node> <==|!=> <Node>; <Node> <==|!=> null
    <Object> instanceof <Node|Left|Right|Deep|Scorer|Integer|int[]|Node[]>; <Object>.getClass() == Left.class
    <String>.equals(<Object>); java.util.Arrays.equals(<byte[]>, <byte[]>); input <==|gt> <3|7|9>""",
    "Node": """(Node) new <Node|Left|Right|Deep>(<int>); new Node(<int>, T); <@Node>.next; <@Node[]>[<index>]
    <boolean> ? T : T; (Node) <Object>; T.copy(); new Pair(1, T).second(); (Node) (Left) T; <@Node>; <@Node>""",
    "Object": "(Object) <Node>; (Object) <Node>; (Object) <Integer>; (Object) <String>; (Object) <@int[]>; <Node>.any",
    "Integer": "Integer.valueOf(<int>); <boolean> ? T : T",
    "String": """String.valueOf(<int>); "x" + <int>; T.substring(<int> & 1); new String(T.toCharArray())""",
    "int[]": """new int[<int> & 31]; new int[] {<int>, <int>, 3}; <@T>.clone(); <boolean> ? T : null; <@T>
    java.util.Arrays.copyOf(T, <int> & 31); (new int[2][<int> % 20])[1]""",
    "long[]": "new long[<int> & 31]; <@T>.clone()",
    "double[]": "new double[<int> & 31]; <@T>.clone()",
    "byte[]": "new byte[<int> & 63]; <@T>.clone(); <String>.getBytes(java.nio.charset.StandardCharsets.UTF_8)",
    "Node[]": "new Node[] {<Node>, <Node>}; <@T>.clone(); java.util.Arrays.copyOf(T, <int> & 15)",
}
OPERATORS = {"or": "|", "oror": "||", "shl": "<<", "shr": ">>", "ushr": ">>>"}
OPERATORS |= {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
LONGEST_REPEATED = 80
HOLE = re.compile(r"<([^<> ]+)>")


@dataclass
class Expressions:
    rng: random.Random
    mix: Mix
    # Loop counters in scope, and the calls that are allowed.
    counters: list[str] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)
    # By type, each with the counters that were in scope.
    written: dict[str, list[tuple[list[str], str]]] = field(default_factory=dict)

    def fill(self, form: str, depth: int) -> str:
        text = HOLE.sub(lambda hole: self._hole(hole[1], depth), form)
        return re.sub(r"\b(oror|or|shl|shr|ushr|lt|le|gt|ge)\b", lambda word: OPERATORS[word[1]], text)

    def _hole(self, what: str, depth: int) -> str:
        if "|" in what:
            return self.rng.choice(what.split("|"))
        if what[0] == "@":
            return self.rng.choice(VARIABLES[what[1:]])
        if what[0] == "#":
            return f"({self.rng.choice(CONSTANTS[what[1:]])})"
        if what == "index":
            return self._index(depth)
        if what == "call":
            return self.fill(self.rng.choice(self.calls or ["<int>"]), depth)
        return self._of_type(what, depth)

    def _index(self, depth: int) -> str:
        forms = ["<int> & 7", "<int> & 7", "<0|1|2|3>", "<@int>"]
        for counter in self.counters:
            forms += [counter] * 6 + [f"{counter} <+|-> <1|2>", f"{counter} + <@int>", f"15 - {counter}"]
        return self.fill(self.rng.choice(forms), min(depth, 1))

    def _of_type(self, java_type: str, depth: int) -> str:
        if depth <= 0 or self.rng.random() < 0.25:
            if java_type in CONSTANTS and self.rng.random() < 0.15:
                return self._hole(f"#{java_type}", 0)
            return self.rng.choice(VARIABLES[java_type] + (self.counters if java_type == "int" else []))
        written = self.written.setdefault(java_type, [])
        in_scope = [text for counters, text in written[-6:] if counters == self.counters[: len(counters)]]
        if in_scope and self.rng.random() < self.mix.repetition:
            return self.rng.choice(in_scope)
        special = [feature.expressions[java_type] for feature in self.mix.features if java_type in feature.expressions]
        forms = self.rng.choice(special) if special and self.rng.random() < self.mix.share / 2 else FORMS[java_type]
        form = self.rng.choice(re.split(r"[;\n]", forms)).strip().replace("(type)", f"({java_type})")
        form = re.sub(r"(?<=[@#])T", java_type, form)
        text = "(" + self.fill(re.sub(r"\bT\b", f"<{java_type}>", form), depth - 1) + ")"
        if len(text) < LONGEST_REPEATED:
            written.append((self.counters.copy(), text))
        return text
