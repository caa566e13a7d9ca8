"""Random bytecode of kinds that javac never writes: jumps anywhere, stack shuffles, subroutines and loose monitors.

The class files have version 49, which needs no stack maps. Code is kept as words: bytes in hex, `label:`, `@label`
for a jump's offset, and `switch/label/label…`.
"""

import random
import struct

from program import Dropped, Statement

# Locals 0 to 3 are ints and 4 is a long; then come the fuel, an int[8], and a return address for each subroutine.
FUEL, ARRAY, FIRST_ADDRESS, SUBROUTINES = "06", "07", 8, 2
# In blocks for each call.
ENOUGH_FOR_OSR = 8000
# Each operation with what it takes off the stack and what it leaves, as I for int and J for long.
OPERATIONS = [
    *((code, "II", "I") for code in ["60", "64", "68", "6c", "70", "78", "7a", "7c", "7e", "80", "82"]),
    *((code, "JJ", "J") for code in ["61", "65", "69", "6d", "7f", "83"]),
    *((code, "I", "I") for code in ["74", "91", "92", "93", "86 8b", f"10 0b 70 19 {ARRAY} 5f 2e"]),
    *[("79", "JI", "J"), ("7d", "JI", "J"), ("85", "I", "J"), ("88", "J", "I"), ("94", "JJ", "I"), ("8a 8f", "J", "J")],
    *[("59", "I", "II"), ("5a", "II", "III"), ("5b", "III", "IIII"), ("5b", "JI", "IJI"), ("5f", "II", "II")],
    *[("5c", "J", "JJ"), ("5c", "II", "IIII"), ("5d", "IJ", "JIJ"), ("5d", "III", "IIIII"), ("5e", "JJ", "JJJ")],
    *[("5e", "IIJ", "JIIJ"), ("5e", "JII", "IIJII"), ("57", "I", ""), ("58", "II", ""), ("58", "J", "")],
    *((code, "", "I") for code in ["1a", "1b", "1c", "1d", "02", "03", "08", "11 7f ff"]),
    ("16 04", "", "J"),
]
STORE_ELEMENT = f"19 {ARRAY} 1b 10 07 7e 1c 4f"
CHECK = """@Scenario public static long NAME() throws Throwable {
    long[] h = {0};
    for (int i = 0; i < 60; i++) outcome(() -> NAME_code.run(3));
    for (int input = 0; input < INTS.length; input += 3) {
        int x = INTS[input];
        long[] last = {0};
        Vm.Action use = () -> last[0] = outcome(() -> NAME_code.run(x));
        RUN
        h[0] = h[0] * 31 + last[0];
    }
    return h[0];
}
"""


class BytecodeProgram:
    def __init__(self, seed: int) -> None:
        rng = self._rng = random.Random(seed)
        self._blocks = rng.randint(2, 9)
        self._carried = rng.randrange(3)
        self._has_subroutines = rng.random() < 0.4
        self._has_loose_monitors = rng.random() < 0.1
        fuel = ENOUGH_FOR_OSR if rng.random() < 0.3 else 100
        start = f"1a 3c 06 3d 1a 74 3e 1a 85 37 04 11 {fuel:04x} 36 {FUEL} 10 08 bc 0a 3a {ARRAY} "
        start += "1a " * self._carried
        self.root = Statement([start])
        for block in range(self._blocks):
            units = [self._unit(0) for _ in range(rng.randint(1, 4))]
            self.root.parts += [f"b{block}: 84 {FUEL} ff 15 {FUEL} 9b @end ", *units, f"e{block}: {self._jump()} "]
        folds = "85 16 04 61 37 04 " * self._carried + "16 04 " + "".join(f"10 1f 85 69 1{n} 85 61 " for n in "abcd")
        self.root.parts.append(f"end: {folds} 19 {ARRAY} 06 2e 85 61 ad ")
        self._handled = [block for block in range(self._blocks) if rng.random() < 0.6]
        for block in self._handled:
            self.root.parts.append(f"h{block}: 57 84 02 05 {'1d ' * self._carried} a7 @{self._label()} ")
        for index in range(SUBROUTINES * self._has_subroutines):
            address = f"{FIRST_ADDRESS + index:02x}"
            self.root.parts += [
                f"s{index}: {rng.choice(['', '', '00', '1a 3c'])} 3a {address} ",
                self._unit(index + 1),
                self._unit(index + 1),
                f"a9 {address} ",
            ]

    def _label(self) -> str:
        return f"b{self._rng.randrange(self._blocks)}"

    def _jump(self) -> str:
        rng = self._rng
        local = f"1{rng.choice('abcd')}"
        return rng.choice(
            [
                f"{local} 04 7e {rng.choice(['99', '9a'])} @{self._label()}",
                f"{local} 1{rng.choice('abcd')} {rng.choice(['9f', 'a1', 'a3', 'a4'])} @{self._label()}",
                f"{local} 06 7e switch/{'/'.join(self._label() for _ in range(4))}",
                f"a7 @{self._label()}",
            ]
        )

    def _unit(self, first_subroutine: int) -> Statement:
        """Code that leaves as many ints on the stack as it found."""
        rng = self._rng
        if self._has_subroutines and first_subroutine < SUBROUTINES and rng.random() < 0.25:
            return Statement([f"a8 @s{rng.randrange(first_subroutine, SUBROUTINES)} "])
        if self._has_loose_monitors and rng.random() < 0.3:
            return Statement([f"19 {ARRAY} {rng.choice(['c2', 'c3'])} "])
        stack, words = "I" * self._carried, [STORE_ELEMENT] if rng.random() < 0.3 else []
        for _ in range(rng.randint(2, 10)):
            code, taken, left = rng.choice([operation for operation in OPERATIONS if stack.endswith(operation[1])])
            stack = stack[: len(stack) - len(taken)] + left
            words.append(code)
        while len(stack) > self._carried or "J" in stack:
            words.append("16 04 83 37 04" if stack[-1] == "J" else f"36 0{rng.randrange(4)}")
            stack = stack[:-1]
        words += [f"1{rng.choice('abcd')}" for _ in range(self._carried - len(stack))]
        return Statement([" ".join(words) + " "])

    def members(self, name: str, dropped: Dropped) -> str:
        # No compiler has to take monitors that do not pair up.
        loose = 'Vm.requestCode(NAME_code.class, "run"); use.run();'
        run = loose if self._has_loose_monitors else 'Vm.optimise(NAME_code.class, "run", 0, use);'
        listing = f"// {self.root.text(dropped)}\n"
        return listing + CHECK.replace("RUN", run).replace("NAME", name)

    def classes(self, name: str) -> str:
        return ""

    def class_files(self, name: str, dropped: Dropped) -> dict[str, bytes]:
        code, labels = _assemble(self.root.text(dropped).split())
        handlers = [(labels[f"b{block}"], labels[f"e{block}"], labels[f"h{block}"], 0) for block in self._handled]
        return {f"{name}_code": _class_file(f"programs/{name}_code", code, handlers)}


def _assemble(words: list[str]) -> tuple[bytes, dict[str, int]]:
    labels: dict[str, int] = {}
    code = b""
    for _ in range(2):
        code = b""
        for word in words:
            here = len(code)
            if word.endswith(":"):
                labels[word[:-1]] = here
            elif word.startswith("@"):
                code += struct.pack(">h", labels.get(word[1:], 0) - (here - 1))
            elif word.startswith("switch/"):
                default, *cases = (labels.get(label, 0) - here for label in word.split("/")[1:])
                code += b"\xaa" + bytes(3 - here % 4) + struct.pack(f">{3 + len(cases)}i", default, 0, 2, *cases)
            else:
                code += bytes.fromhex(word)
    return code, labels


def _class_file(name: str, code: bytes, handlers: list[tuple[int, int, int, int]]) -> bytes:
    texts = [name, "java/lang/Object", "run", "(I)J", "Code"]
    pool = b"".join(struct.pack(">BH", 1, len(text)) + text.encode() for text in texts) + b"\x07\0\x01\x07\0\x02"
    table = struct.pack(">H", len(handlers)) + b"".join(struct.pack(">4H", *handler) for handler in handlers)
    body = struct.pack(">HHI", 40, FIRST_ADDRESS + SUBROUTINES, len(code)) + code + table + b"\0\0"
    method = struct.pack(">5HI", 0x9, 3, 4, 1, 5, len(body)) + body
    return (
        struct.pack(">IHHH", 0xCAFEBABE, 0, 49, 8) + pool + struct.pack(">6H", 0x21, 6, 7, 0, 0, 1) + method + b"\0\0"
    )
