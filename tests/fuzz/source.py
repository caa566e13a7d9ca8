"""Random Java programs. Each ends, since every loop is over a short array or burns fuel."""

import random
import re

from expressions import VARIABLES, Expressions
from features import Mix
from program import Dropped, Statement

MAKERS = {
    "int": "anInt(input, SALT)",
    "long": "aLong(input, SALT)",
    "float": "(float) aDouble(input, SALT)",
    "double": "aDouble(input, SALT)",
    "boolean": "anInt(input, SALT) > 3",
    "Node": "aNode(input, SALT)",
    "Object": "aNode(input, SALT)",
    "Integer": "anInt(input, SALT)",
    "String": "aString(input, SALT)",
    "int[]": "ints(input, SALT)",
    "long[]": "longs(input, SALT)",
    "double[]": "doubles(input, SALT)",
    "byte[]": "bytes(input, SALT)",
    "Node[]": "nodes(input, SALT)",
    "char[]": "chars(input, SALT)",
    "short[]": "shorts(input, SALT)",
    "float[]": "floats(input, SALT)",
    "boolean[]": "booleans(input, SALT)",
}
# `BLOCK` is a block of statements, and `K` a new name.
SIMPLE = """<@int> <=|=|+=|^=> <int>; | <@int> = <int>; | <@long> <=|+=> <long>; | <@double> <=|+=> <double>;
    <@float> = <float>; | <@boolean> = <boolean>; | <@Node> = <Node>; | <@Object> = <Object>; | <@Integer> = <int>;
    <@String> = <String>; | <@int[]> = <int[]>; | <@byte[]> = <byte[]>; | <@Node[]> = <Node[]>; | <@long[]> = <long[]>;
    <@int[]>[<index>] <=|+=> <int>; | <@int[]>[<index>] = <int>; | <@long[]>[<index>] = <long>; | counter += <int>;
    <@double[]>[<index>] <=|*=> <double>; | <@byte[]>[<index>] += <int>; | <@Node[]>[<index>] = <Node>;
    <@Node>.<i|i|b|s|c|v> += <int>; | <Node>.i = <int>; | <@Node>.l = <long>; | <@Node>.d = <double>;
    <@Node>.next = <Node>; | <@Node>.any = <Object>; | h = h * 31 + <long>; | h = h * 31 + <int>; | h += <call>;
    if (<boolean>) kept = <Node>; | if (<boolean> && <boolean>) throw new Thrown(<int>);
    System.arraycopy(<@int[]>, <index>, <@int[]>, <index>, <int> & 3); | java.util.Arrays.fill(<@byte[]>, (byte) <int>);
    { int K = <int>; Node Kn = <Node>; Scorer Kf = Kx -> Kx * K + Kn.i++; <@int> = Kf.<score|twice>(<int>); }
    { Node Kr = aNode(99, input), K = new Node(<int>); h += input % <2|3> == 0 ? Kr.apartMeet(K) : K.i; }
    { Scorer K = <boolean> ? <Node>::weigh : Integer::signum; <@int> = K.score(<int>); }
    <@int[]> = java.util.Arrays.copyOf(<@int[]>, <int> & 15); | <@long[]> = <@long[]>.clone();
    <@byte[]> = java.util.Arrays.copyOfRange(<@byte[]>, <int> % 9, <int> & 31); | z0 = <String>.equals(<String>);
    { int[][] K = new int[<int> & 3][<int> % 9]; K[0][<index>] = <int>; <@int[]> = K[<0|1>]; }
    if (<boolean> && <boolean> && <boolean>) return h + <long>;"""
COMPOUND = """if (<boolean>) BLOCK | if (<boolean>) BLOCK else BLOCK | if (<boolean>) BLOCK else BLOCK
    try BLOCK catch (RuntimeException K) { h += digest(K); } | try BLOCK catch (RuntimeException K) BLOCK
    try BLOCK catch (<NullPointerException|ArithmeticException|IndexOutOfBoundsException|Thrown> K) BLOCK
    try BLOCK finally BLOCK | synchronized (<Node>) BLOCK | synchronized (new Object()) BLOCK
    switch (<int> <&|%> 7) { case 0: BLOCK case 1: BLOCK break; case 2: case 5: BLOCK break; default: BLOCK }
    switch (<int>) { case 1: BLOCK break; case 128: BLOCK case 0x80000000: BLOCK break; case 0x7fffffff: BLOCK }
    switch (<int>) { case 1: h++; case 2: h *= 3; break; case 3: BLOCK case 4: h--; break; case 5: case 7: h++; }
    { Node K = new Node(<int>); BLOCK K.i += <int>; BLOCK K.b = (byte) <int>; h += K.i + K.b; if (<boolean>) kept = K; }
    { Node K = new Left(<int>); Pair Kp = new Pair(<int>, K); synchronized (K) BLOCK h += Kp.second().weigh(<int>); }
    { Node K = new Node(<int>); if (<boolean>) { BLOCK K = new Node(<int>); K.l = <long>; } BLOCK h += K.i + K.l; }
    { Node K = new Node(<int>); BLOCK K.s++; if (<boolean> && <boolean>) { kept = K; BLOCK h += K.i++; } }
    { Node K = new Node(<int>), Ko = new Node(1); BLOCK Node Ke = <boolean> ? K : Ko; Ke.i++; BLOCK h += <K|Ke|Ke>.i; }
    { int K = Integer.compare(<int>, <int>); if (K lt 0) BLOCK else if (K gt 0) BLOCK else BLOCK h += K; }
    { Node K = null; int Ki = 1; if (<boolean>) { BLOCK K = <Node>; Ki = <int>; } if (K != null) BLOCK h += Ki; }
    { boolean K = <boolean> && <boolean>; if (K) BLOCK else BLOCK <@boolean> = K; }
    { Node K = <Node>; synchronized (K) { K.i++; } synchronized (K) BLOCK }
    { Integer K = <int>; BLOCK if (<boolean>) K = K + 1; BLOCK h += K; }"""
LOOPS = """for (int K = 0; K lt <@int[]>.length; K++) BODY
    for (int K = <0|1|2>; K <lt|le> <6|8|15|16>; K += <1|1|2|3>) BODY
    for (int K = <@int[]>.length - 1; K <ge|gt> 0; K -= <1|1|2>) BODY | for (int K : <@int[]>) BODY
    for (int K = <@int> & 3, Ke = <int> % 40; K <lt|le> Ke; K++) BODY
    for (int K = <int>, Ke = <int>; K <lt|le|!=> Ke; K += <1|1|3|0x40000000>) BURNING
    for (int K = <int>, Ke = <int>; K <gt|ge> Ke; K -= <1|1|5>) BURNING
    for (int K = 0x7ffffff9; K <le|lt> 0x7fffffff; K += <1|2|4>) BURNING
    for (int K = 0; K lt 50 && <boolean>; K++) BURNING
    for (int K = <0|0|3>, Ke = <@int[]>.length; K != Ke; K++) BURNING | for (int K = <int> % 20; K-- gt 0; ) BODY
    for (int K = 0, Kp = <int> & 7; K lt <5|9|16>; K += <1|2>, Kp += <1|2|-1>) { <@int[]>[Kp] += K; BODY }
    { int K = <int> & 7; do BODY while (++K lt 12); } | for (int K = <int> % 20; --K <ge|gt> 0; ) BODY
    { Node Kn = new Node(<int>); for (int K = 0; K lt (<@int> & 7); K++, Kn = new Node(Kn.i + K)) BODY h += Kn.i; }"""
# Loops that a compiler may unroll or turn into vector code.
TIGHT_LOOPS = """<@int[]>[K] = <@int[]>[K] <+|-|*|&|^> <@int[]>[K]; | <@int[]>[K] = <@int[]>[K <+|-> <1|3|8>] + <@int>;
    <@int> += <@int[]>[K]; | <@long> += <@int[]>[K] * 3L; | <@byte[]>[K] ^= <@int>; | <@int[]>[K] = K * <#int>;
    <@double[]>[K] += <@double> * <@double[]>[K]; | <@double> += <@double[]>[K]; | <@long[]>[K] <+=|^=|=> <@long>;
    <@int> += <#int>; | <@long> += <@long>; | { <@int>++; <@int> ^= K; }
    <@int[]>[K] = <@int[]>[K] <shl|shr|ushr> <#int>; | <@int> = <@int> * 31 + <@byte[]>[K]; | <@byte[]>[K] = 7;
    <@int[]>[K + (<@int> & 3)] = <@int[]>[K] * <@int>; | <@byte[]>[K <+|-> <1|9>] = (byte) (<@byte[]>[K] <+|&> <@int>);
    { <@int[]>[K] += <@byte[]>[K]; <@int> <+=|^=|&=> <@int[]>[K <+|-> <0|1>]; } | <@long> <+=|^=> <@int[]>[K];
    { int Km = <@int[]>[K]; i1 = Math.<min|max>(i1, Km); }
    <@long[]>[K] = <@long[]>[K] <shl|ushr> <#int> ^ <@int[]>[K];
    <@int[]>[<@int>++] = <@int[]>[K]; | if (<@boolean>) <@int> += <@int[]>[K]; else <@long> ^= K / (<@int> or 1);
    if (<@int[]>[K] <gt|==> <@int>) <break|continue>; else h += K; | h = h * 3 + <@Node>.weigh(K) + <@Node>.next.i;"""
TIGHT_FRAMES = [
    *4 * ["for (RANGE; K lt Ke; K++) TURN"],
    "{ RANGE; do TURN while (<++K|K++> <lt|le> Ke); h += K; }",
    "{ RANGE; for (K--; ++K lt Ke; ) TURN }",
    "{ RANGE; if (K le Ke) for (; ; K++) { { TURN } if (K ge Ke) break; } }",
]


def _forms(text: str) -> list[str]:
    return [form.strip() for form in re.split(r" \| |\n", text)]


class SourceProgram:
    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)
        self._mix = Mix(seed)
        self._expressions = Expressions(self._rng, self._mix)
        self._names = 0
        self._disturbs = self._rng.random() < 0.2
        self.root = Statement()
        for index in range(self._rng.randrange(4)):
            self._helper(f"NAME_{index}")
        self._check()

    def members(self, name: str, dropped: Dropped) -> str:
        return self.root.text(dropped).replace("NAME", name)

    def classes(self, name: str) -> str:
        needed = (
            feature.classes for feature in self._mix.features if re.search("NAME_[A-Z]", self.root.text(frozenset()))
        )
        return "".join(needed).replace("NAME", name)

    def class_files(self, name: str, dropped: Dropped) -> dict[str, bytes]:
        return {}

    def _declare(self, values: dict[str, str], users: str) -> str:
        """Unused variables would make every helper too large to inline."""
        used = set(re.findall(r"\w+", users))
        used |= {word for name in used & set(values) for word in re.findall(r"\w+", values[name])}
        lines = [
            f"{kind} {name} = {values[name]};" for kind, names in VARIABLES.items() for name in names if name in used
        ]
        return "\n".join(["long h = 0; int fuel = 60;", *lines]) + "\n"

    def _helper(self, name: str) -> None:
        modifier = self._rng.choice(["", "", "", "synchronized", "@NotInlined"])
        values = dict.fromkeys(["i0", "i1", "i2", "i3", "l0", "l1", "f0", "d0", "d1", "w0"], "x")
        values |= dict.fromkeys(["n0", "n1", "n2", "o0"], "node") | dict.fromkeys(["ia0", "ia1"], "array")
        values |= {"i1": "y", "i3": "3", "z0": "x > y", "s0": '"abcdefghi"', "na0": "{node, node}"}
        values |= {"la0": "new long[8]", "da0": "new double[8]", "ba0": "new byte[8]"}
        values |= {"ca0": "new char[8]", "sa0": "new short[8]", "fa0": "new float[8]", "za0": "new boolean[8]"}
        body = self._block(self._rng.randint(1, 3), depth=1)
        result = self._expressions.fill("(int) h + <int>", 2)
        declarations = self._declare(values, body.text(frozenset()) + result)
        head = f"{modifier} static long {name}(int input, int x, int y, Node node, int[] array) throws Throwable {{\n"
        self.root.parts += [head + declarations, *body.parts, f"return {result};\n}}\n"]
        self._expressions.calls.append(f"(int) {name}(input, <int>, <@int>, <Node>, <@int[]>)")

    def _check(self) -> None:
        rng = self._rng
        values = {
            name: MAKERS[java_type].replace("SALT", str(rng.randrange(1, 280 if self._mix.has_long_arrays else 200)))
            for java_type, names in VARIABLES.items()
            for name in names
        }
        values |= {"n1": f"input % 3 == 2 ? n0 : {values['n1']}", "ia1": f"input % 4 == 1 ? ia0 : {values['ia1']}"}
        values["n2"] = "new Node(input)"
        is_osr = rng.random() < 0.1
        # A program's cost grows with the square of its length, so most are short.
        length = rng.randint(5, 10) if rng.random() < 0.15 else rng.randint(1, 4)
        if not is_osr and rng.random() < self._mix.long_methods:
            body = self._block(rng.randint(20, 50), depth=1, caught=True).parts
        else:
            body = self._block(length, depth=3 - is_osr, caught=True).parts
        used = set(re.findall(r"\w+", Statement(body).text(frozenset())))
        if is_osr:
            # The body may return, so it first runs when the inner loop has been entered.
            outer = "for (int outer = 0; outer < 2; outer++) for (int inner = 0; inner < 70000; inner++) {\n"
            skip = "h += inner; if (inner < 69997 && (outer == 0 || inner > 40)) continue;\n"
            body = [outer + skip, *body, "}\n"]
        cases = "0, 7" if is_osr else ", ".join(map(str, range(12)))
        annotation = "@Osr" if is_osr else rng.choice(["", "", "", "@Heavy"])
        head = f"{annotation} public static long NAME(@Among({{{cases}}}) int input) throws Throwable {{\n"
        head += "counter = 0; kept = null;\n"
        watched = [name for names in VARIABLES.values() for name in names if name in used and rng.random() < 0.8]
        end = "".join(f"h = h * 31 + digest({name});\n" for name in [*watched, "counter", "kept"])
        self.root.parts += [head + self._declare(values, " ".join(used)), *body, end + "return h;\n}\n"]

    def _block(self, length: int, depth: int, caught: bool = False) -> Statement:
        statements = [self._statement(depth) for _ in range(length)]
        if caught:
            catch = "} catch (RuntimeException e) { h += digest(e); }\n"
            statements = [Statement(["try {\n", statement, catch]) for statement in statements]
        return Statement([*statements])

    def _statement(self, depth: int) -> Statement:
        rng, counters = self._rng, self._expressions.counters
        kind = rng.random() if depth > 0 else 1
        if kind < 0.1 and len(counters) < 2:
            start = rng.choice(["0", "0", "1", "8", "<@int> & 7"])
            end = rng.choice(["<@int[]>.length", "<@byte[]>.length", "<@double[]>.length", "<@int> % 40", "16"])
            end = "<@char[]>.length" if rng.random() < 0.1 else end
            form = rng.choice(TIGHT_FRAMES).replace("RANGE", f"int K = {start}, Ke = {end}")
            form = form.replace("TURN", self._choose(TIGHT_LOOPS, "tight_loops"))
        elif kind < 0.3 and len(counters) < 2:
            form = self._choose(LOOPS, "loops")
        elif kind < 0.58:
            form = self._choose(COMPOUND, "compound")
        elif self._disturbs and rng.random() < 0.2:
            form = "Vm.disturb();"
        elif counters and rng.random() < 0.1:
            form = "if (<boolean>) <break|continue>;"
        else:
            form = self._choose(SIMPLE, "simple")
        return self._expand(form, depth)

    def _choose(self, usual: str, kind: str) -> str:
        special = [forms for feature in self._mix.features if (forms := getattr(feature, kind))]
        is_special = special and self._rng.random() < self._mix.share
        return self._rng.choice(_forms(self._rng.choice(special) if is_special else usual))

    def _expand(self, form: str, depth: int) -> Statement:
        self._names += 1
        name, statement = f"k{self._names}", Statement()
        for piece in re.split(r"(BLOCK|BODY|BURNING)", re.sub(r"\bK(?=[a-z]?\b)", name, form)):
            if piece not in ("BLOCK", "BODY", "BURNING"):
                statement.parts.append(self._expressions.fill(piece, self._rng.randint(1, 3)))
                continue
            self._expressions.counters += [name] if piece != "BLOCK" else []
            opening = "{ if (--fuel < 0) break;\n" if piece == "BURNING" else "{\n"
            statement.parts += [opening, *self._block(self._rng.randint(1, 3), depth - 1).parts, "}"]
            if piece != "BLOCK":
                self._expressions.counters.pop()
        statement.parts.append("\n")
        return statement
