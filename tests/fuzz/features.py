"""What people write beyond the core of the language. Each run of seeds has its own mix, so that what is in it meets."""

import random
from dataclasses import dataclass, field

SEEDS_PER_MIX = 25


@dataclass(frozen=True)
class Feature:
    """Forms as in source.py and expressions.py. What they name is in Support.java."""

    simple: str = ""
    compound: str = ""
    loops: str = ""
    tight_loops: str = ""
    expressions: dict[str, str] = field(default_factory=dict)
    # Classes of the program's own, which nothing loads before the code that names them runs.
    classes: str = ""


NARROW_ARRAYS = Feature(
    simple="""<@char[]>[<index>] <=|+=> (char) <int>; | <@short[]>[<index>] <=|-=> (short) <int>;
    <@float[]>[<index>] <=|*=> <float>; | <@boolean[]>[<index>] <=|^=> <boolean>; | <@char[]> = <@char[]>.clone();
    System.arraycopy(<@char[]>, <index>, <@char[]>, <index>, <int> & 7); | <@String> = new String(<@char[]>);
    <@short[]> = java.util.Arrays.copyOf(<@short[]>, <int> & 31); | <@char[]> = <String>.toCharArray();
    { short[] K = new short[3]; K[1] = (short) <int>; K[<int> & 1] += 300; h += K[0] - K[1]; }
    { boolean[] K = {<boolean>, <boolean>}; if (K[<0|1>]) <@boolean[]> = K; }""",
    tight_loops="""<@char[]>[K] <+=|^=|*=> <@int>; | <@short[]>[K] = (short) (<@short[]>[K] <+|*|&> <@char[]>[K]);
    <@short[]>[K] = (short) (<@short[]>[K] <shl|shr|ushr> <#int>); | <@char[]>[K <+|-> <1|8>] = <@char[]>[K];
    <@short[]>[K] = (short) ((<short|char|byte>) (<@short[]>[K] * <@int>) <+|^> <@char[]>[K]);
    <@byte[]>[K] = (byte) ((<byte|short>) (<@byte[]>[K] + <@int>) & <#int>); | <@float[]>[K] += <@int[]>[K];
    <@int> <+=|^=> <@short[]>[K]; | <@int> = <@int> * 31 + <@char[]>[K]; | <@char[]>[K] = (char) <@byte[]>[K];
    <@float[]>[K] = <@float[]>[K] <+|*|/|-> <@float>; | <@float[]>[K] = <@int[]>[K]; | <@float> += <@float[]>[K];
    <@float[]>[K] = (float) Math.sqrt(<@float[]>[K]); | <@double[]>[K] = Math.sqrt(<@double[]>[K]);
    <@boolean[]>[K] <^=|&=|=> <@boolean>; | <@byte[]>[K] = (byte) <@char[]>[K]; \
        | <@int[]>[K] = Math.abs(<@int[]>[K]);""",
    expressions={
        "int": "(int) <@char[]>[<index>]; (int) <@short[]>[<index>]; java.util.Arrays.hashCode(<@char[]>)",
        "float": "<@float[]>[<index>]",
        "boolean": "<@boolean[]>[<index>]; java.util.Arrays.equals(<@char[]>, <@char[]>)",
    },
)
LONG_COUNTERS = Feature(
    loops="""for (long Kc = 0; Kc lt <@int[]>.length; Kc++) { int K = (int) Kc; BODY }
    for (long Kc = <long>, Ke = <long>; Kc <lt|le|!=> Ke; Kc += <1|3|0x100000000L>) { int K = (int) Kc; \
        BURNING if (fuel lt 0) break; }
    for (long Kc = Long.MAX_VALUE - 5; Kc gt 0; Kc += <1|2>) { int K = (int) Kc & 7; BODY }
    for (long Kc = 0x7ffffffcL; Kc lt 0x80000003L; Kc++) { int K = (int) Kc; h += Kc; BODY }""",
)
LABELS = Feature(
    compound="""Kl: { BLOCK if (<boolean>) break Kl; BLOCK }
    Kl: try { BLOCK if (<boolean>) break Kl; BLOCK } finally { h ^= 5; }""",
    loops="""Kl: for (int Ko = 0; Ko lt 3; Ko++) for (int K = Ko; K lt 6; K++) { \
        if (<boolean>) <break|continue> Kl; BODY }
    Kl: for (int K = 0; K lt 5; K++) { synchronized (<@Node>) { if (<boolean>) <break|continue> Kl; BODY } h++; }
    Kl: for (int K = 0; K lt 6; K++) switch (<int> & 3) { case 0: continue Kl; case 1: break Kl; default: BODY }
    { int K = <int> & 7; while (K lt 14) { if (<boolean>) { K += <1|2>; continue; } BURNING K += <1|2>; } }
    { int K = input lt 9 ? 9 : 0x7ffffff0, Kd = -K, Ke = K + 15; int[] Ka = new int[input lt 12 ? 16 : 1]; \
        while (K lt Ke) { h += Ka[K + Kd]; if (K lt 16) { h++; K += 4; continue; } K += 4; } }""",
)
CONSTANTS = Feature(
    expressions={
        "int": "Fixed.INT; Fixed.TABLE[<index>]; Fixed.TABLE.length; Fixed.PAIR.first()"
        "; (int) Fixed.BOX; Fixed.TEXT.length()"
        "; Fixed.nextIfSame(new Object[] {Fixed.<BOX|TYPE|PAIR>}[0], <@Node>); Fixed.nextIfSame(<@Object>, <@Node>)"
        "; (int) Fixed.TEXT.charAt(<index>); Fixed.SCORER.score(<int>); Fixed.Colour.of(<int>).ordinal()",
        "long": "Fixed.LONG; Long.rotateLeft(Fixed.LONG, <#int>); Math.multiplyHigh(Fixed.LONG, <#long>)"
        "; (long) Integer.rotateLeft(Fixed.INT, <#int>)",
        "double": "Fixed.INT <+|-|*|/|%> <#double>; Math.<sqrt|floor|abs>(Fixed.INT * <#double>)",
        "boolean": "Fixed.YES; Fixed.NOTHING == <Object>; Fixed.TYPE.isInstance(<Object>)"
        "; Fixed.Colour.of(<int>).isWarm(); <Scorer|Node|Scorer[]>.class.is<Interface|Array>()"
        "; Fixed.INT * <#float> <lt|le|gt|ge|==> <#float>",
        "String": "Fixed.TEXT",
    },
)
UNSAFE = Feature(
    simple="""Raw.U.put<Int|IntVolatile|IntRelease>(<@Node>.self(), Raw.I, <int>); \
        | Raw.U.putLong(<@Node>.self(), Raw.L, <long>);
    Raw.U.putReference(<@Node>.self(), Raw.ANY, <Object>); | Raw.U.<full|load|store>Fence();
    { byte[] K = <@byte[]>; Raw.U.putLongUnaligned(K, Raw.at(K, <index>, 8), <long>); }
    { byte[] K = <@byte[]>; Raw.U.putShortUnaligned(K, Raw.at(K, <index>, 2), (short) <int>); h += K[<index>]; }
    { int[] K = <@int[]>; h += K[1]; Raw.U.putByte(K, Raw.at(K, <index>, 1), (byte) <int>); h += K[1]; }
    { long[] K = {<long>, <long>}; if (<boolean>) Raw.U.putByte(K, Raw.LONGS + <0|1|8>, (byte) <int>); \
        else if (<boolean>) kept = K; h += K[0] ^ K[1]; }
    { long[] K = new long[1]; if (input != <1|3>) { K[0] = <long> ^ 0x1122334455667700L; \
        if (input == <2|4>) kept = K; else h += K[0]; } else { Raw.U.putByte(K, Raw.LONGS, <@byte[]>[0]); h += K[0]; } }
    { String K = Raw.newString(); h += K.length(); Raw.U.putReference(K, Raw.TEXT, <@byte[]>.clone()); \
        h += K.length(); }
    { Node K = new Node(<int>); Raw.U.putByte(K, Raw.I + <0|1>, (byte) <int>); h += K.i; }
    { Node K = new Node(<int>); K.l = <long>; h += Raw.U.getInt(K, Raw.L + <0|4>); }
    { byte[] K = <@byte[]>; Raw.U.copyMemory(K, Raw.at(K, <index>, 8), K, Raw.at(K, <index>, 8), <1|5|8>); }""",
    expressions={
        "int": "Raw.U.get<Int|IntVolatile>(<@Node>.self(), Raw.I)"
        "; Raw.U.getAnd<Add|Set>Int(<@Node>.self(), Raw.I, <int>)"
        "; Raw.intAt(<@byte[]>, <index>); (int) Raw.shortAt(<@int[]>, <index>)",
        "long": "Raw.U.compareAndExchangeLong(<@Node>.self(), Raw.L, <long>, <long>)",
        "boolean": "Raw.U.compareAndSetReference(<@Node>.self(), Raw.NEXT, <@Node>, <Node>)"
        "; Raw.booleanAt(<@byte[]>, <index>)",
        "Node": "(Node) Raw.U.allocateInstance(<Node|Left>.class)",
    },
)
HANDLES = Feature(
    simple="""Invokers.I.set<Volatile|Release|Opaque>(<Node>, <int>); | Invokers.INTS.set(<@int[]>, <index>, <int>);
    Invokers.LONG_VIEW.set(<@byte[]>, <index>, <long>); | Invokers.NODES.setVolatile(<@Node[]>, <index>, <Node>);
    Invokers.SET_I.invokeExact(<Node>, (int) <int>);""",
    expressions={
        "int": "(int) Invokers.I.<get|getAcquire>(<Node>); (int) Invokers.I.getAnd<Add|Set|BitwiseOr>(<Node>, <int>)"
        "; (int) Invokers.INT_VIEW.get(<@byte[]>, <index>); (int) Invokers.WEIGH.invokeExact(<Node>, (int) <int>)"
        "; (int) Invokers.<SUM|GUARDED|CATCHING>.invokeExact((int) <int>, (int) <int>)"
        "; (int) (<boolean> ? Invokers.SUM : Invokers.GUARDED).invoke(<Integer>, <int>)",
        "boolean": "Invokers.INTS.compareAndSet(<@int[]>, <index>, <int>, <int>)",
        "Node": "(Node) Invokers.NEW.invokeExact((int) <int>)",
    },
)
BUFFERS = Feature(
    simple="""{ ByteBuffer K = ByteBuffer.wrap(<@byte[]>); K.putInt(<index>, <int>); \
        h += K.getShort(<index>) + <@byte[]>[<index>]; }
    { ByteBuffer K = Buffers.little(<@byte[]>); K.putLong(<long>).putChar((char) <int>).flip(); \
        h += K.get() + K.getInt(); }
    { ByteBuffer K = Buffers.direct(); K.putInt(<index>, <int>); K.put(<index>, (byte) <int>); \
        h += K.getLong(<index>); }
    { ByteBuffer K = Buffers.direct(); K.put(<@byte[]>, 0, <int> & 15).flip().get(<@byte[]>, 1, <0|4|9>); }""",
    loops="""{ ByteBuffer Kb = Buffers.little(<@byte[]>); for (int K = 0; K lt 8; K++) { h += Kb.getInt(K); BODY } }
    { ByteBuffer Kb = Hostility.zeros; for (int K = 0; K lt 9; K++) { try { h += Kb.getLong(K); \
        } catch (IllegalStateException Kx) {} BODY } }""",
)
LIFETIMES = Feature(
    simple="""try { kept = new long[<boolean> ? Integer.MAX_VALUE : 2]; } catch (OutOfMemoryError K) { h += 77; }
    { Node Kn = new Node(<int>); try { h += new int[<boolean> ? 0x7fffffff : 3].length + Kn.i; } catch (Error K) { \
        h--; } }
    { Finalizable K = Finalizable.of(<boolean>).copy(); h += K.awaitsFinalizer() ? 5 : 6; }
    { Object Ko = new Object(); Weak K = new Weak(Ko); Vm.disturb(); h += K.refersTo(null) ? 1 : 2; \
        Weak.reachabilityFence(Ko); }""",
    compound="""{ Object Ko = new Object(); Weak K = new Weak(Ko); BLOCK h += K.refersTo(null) ? 1 : 2; \
        Weak.reachabilityFence(Ko); }
    { Node Kn = <Node>; Weak K = new Weak(Kn); boolean Kz = K.refersTo(<@Node>); \
        BLOCK h += Kz ^ K.get() == Kn ? 3 : 4; Weak.reachabilityFence(Kn); }""",
    loops="""for (int K = 0; K lt 9; K++) { h += Hostility.mortalType.isInstance(<@Object>) ? 1 : 2; BODY }
    for (int K = 0; K lt 9; K++) { h += Hostility.mortal.getClass().isAssignableFrom(<@Node>.getClass()) ? 1 : 2; \
        BODY }""",
    expressions={"int": "Hostility.mortal.applyAsInt(<int>)"},
)
LATE_CLASSES = Feature(
    expressions={
        "int": "NAME_Base.of(input gt <4|8|10>).apply(<int>); input gt <5|9> ? NAME_Table.VALUES[<index>] : <int>"
        "; NAME_Table.mix(<int>); <boolean> ? NAME_Broken.get() : <int>; NAME_Doomed.get(<int>); NAME_Patched.after()",
        "boolean": "NAME_Base.of(input == <3|11>).getClass() == NAME_Base.class",
    },
    classes="""class NAME_Base {
    int apply(int x) { return x + 1; }
    static NAME_Base of(boolean isLate) { return isLate ? NAME_Late.make() : new NAME_Base(); }
}
class NAME_Late extends NAME_Base {
    int apply(int x) { return x * NAME_Table.VALUES[2]; }
    static NAME_Base make() { return new NAME_Late(); }
}
class NAME_Table {
    static final int[] VALUES = new int[8];
    static int salt = 1;
    static { for (int k = 0; k < 20000; k++) VALUES[k & 7] = salt = mix(k); }
    static int mix(int x) { return x * 31 ^ salt; }
}
class NAME_Broken {
    static class Inner { static int value = 1 / counter() ; }
    static int counter() { return 0; }
    static int get() { try { return Inner.value; } catch (LinkageError e) { return -1; } }
}
class NAME_Doomed {
    static int[] one = new int[1];
    static class Inner {
        static { exercise(); }
        static int apartWork(int x) { try { return one[x]; } catch (RuntimeException e) { return 1; } }
    }
    static int apartCall(int x) { return Inner.apartWork(x); }
    static void exercise() {
        for (int k = 0; k < 40000; k++) apartCall(k > 20000 && k % 1000 == 0 ? 1 : 0);
        throw new IllegalStateException();
    }
    static int get(int x) { try { return apartCall(x & 1); } catch (LinkageError e) { return -1; } }
}
class NAME_Patched {
    static class Inner { static final int VALUE = Fixed.INT; static int apartRead() { return VALUE; } }
    static {
        for (int k = 0; k < 10000; k++) Inner.apartRead();
        Raw.putStatic(Inner.class, "VALUE", 8);
    }
    static int after() { return Inner.VALUE; }
}
""",
)
COIN_TOSSES = Feature(
    loops="""for (int K = 0; K lt 16; K++) { \
        int Kx = Dice.roll(K + input) % 9, Ky = Kx <gt|ge|lt> <0|1|4> ? Kx <-|+> 1 : <#int>; \
        h += Ky + (Kx <-|+> 1 lt <0|1|5> ? 3 : <@int>); BODY }
    for (int K = 0; K lt 16; K++) { int Kx = Dice.roll(K) % 40; h += Kx gt 0 ? Kx - 1 : 0; \
        h += <@int[]>[(Kx - 1) % 16 ushr <0|28>]; BODY }
    for (int K = 0; K lt 16; K++) { <@Node> = Dice.roll(K + input) lt 0 ? <@Node> : <@Node>; BODY }""",
    tight_loops="""if (Dice.roll(K + input) lt 0) <@int> = <@int> <+|&|shr> <#int>; else <@int> ^= K;
    <@int> += Dice.roll(K + input) lt 0 ? <0|1> : <0|1>; | <@int[]>[K] = Dice.roll(K) gt 0 ? <@int> - 1 : K;
    <@long> += Dice.roll(K) % 5 gt 0 ? <@long> : -K;""",
    expressions={"boolean": "Dice.roll((int) h + <int>) lt 0; Dice.roll((int) h++) lt 0"},
)
REFLECTION = Feature(
    simple="""<@Node[]> = (Node[]) java.lang.reflect.Array.newInstance(<@Node>.getClass(), <int> & 7);
    <@Node[]> = java.util.Arrays.copyOf(<@Node[]>, <int> & 15, <Node|Left>[].class);
    <@Node[]> = java.util.Arrays.copyOfRange(<@Node[]>, <index>, <int> & 15, <Node|Left>[].class);
    System.arraycopy(<Object>, <index>, <Object>, <index>, <int> & 3);""",
    expressions={
        "int": "java.lang.reflect.Array.getLength(<Object>); <Object>.getClass().getModifiers()"
        "; <String>.indexOf(<String>); <String>.indexOf(<int> & 127, <index>)",
        "boolean": "<Object>.getClass().is<Array|Interface|Primitive|Hidden>()"
        "; <Object>.getClass().isInstance(<Object>)"
        "; <Object>.getClass().getSuperclass() == <Node|Object>.class; Thread.currentThread().isDaemon()"
        "; <Node|Scorer|int>.class.isAssignableFrom(<Object>.getClass()); <String>.<contains|startsWith>(<String>)",
        "double": "Math.<sin|exp|log>(<double>); Math.pow(<double>, <#double>)",
        "Node": "Node.class.cast(<Object>)",
    },
)
NUMBERS = Feature(
    expressions={
        "int": "Long.<bitCount|numberOfLeadingZeros|numberOfTrailingZeros>(<long>); Math.<in|de>crementExact(<int>)"
        "; Integer.<divide|remainder>Unsigned(<int>, <int>); Float.floatToRawIntBits(Float.intBitsToFloat(<int> & 255))"
        "; (int) Short.valueOf((short) <int>); (int) Character.valueOf((char) <int>); Halves.toHalf(<int>)"
        "; Halves.fromHalf(<int>); (int) Byte.valueOf((byte) <int>); i0 shl i1 or i0 ushr <32|31|64> - i1",
        "long": "Math.<in|de>crementExact(<long>); (long) Long.valueOf(<long>); Math.multiplyExact(<long>, <int>)"
        "; java.util.Objects.checkIndex(<long>, <long>); Long.<divide|remainder>Unsigned(<long>, <long>)",
        "double": "Math.<cos|tan|log10|cbrt|tanh>(<double>); Math.pow(<double>, 2); StrictMath.sqrt(<double>)",
        "boolean": "System.nanoTime() != 0; System.currentTimeMillis() gt 0; Library.hashesAgree(<Object>)",
    },
)
# What is slow, or doubles a string, burns fuel.
LIBRARIES = Feature(
    simple="""if (--fuel gt 55) h += Library.<checksum|digest|crypt|base64|multiply>(<@byte[]>, <int>);
    Thread.onSpinWait(); | if (--fuel gt 55) h += Library.<checksum|digest|crypt|base64|multiply>(<@byte[]>, input);
    if (--fuel gt 52) <@byte[]> = <String>.getBytes(java.nio.charset.StandardCharsets.<ISO_8859_1|US_ASCII|UTF_16LE>);
    <@String> = new String(<@byte[]>, java.nio.charset.StandardCharsets.<ISO_8859_1|US_ASCII|UTF_8>);
    if (--fuel gt 52) <@String> = new StringBuilder(<String>).append(<@char[]>, 0, <int> & 7).append(<String>) \
        .substring(<int> & 3);
    h += Library.encode(<@char[]>, <int>); | h += Library.caller();""",
)
FEATURES = [
    *(NARROW_ARRAYS, LONG_COUNTERS, LABELS, CONSTANTS, UNSAFE, HANDLES),
    *(BUFFERS, LIFETIMES, LATE_CLASSES, COIN_TOSSES, REFLECTION, NUMBERS, LIBRARIES),
]


class Mix:
    def __init__(self, seed: int) -> None:
        rng = random.Random(f"mix {seed // SEEDS_PER_MIX}")
        self.features = rng.sample(FEATURES, rng.choice([0, 1, 2, 2, 3, 3, 5, len(FEATURES)]))
        # How often a form is one of those, and how often an expression is one that was written before.
        self.share = rng.choice([0.15, 0.3, 0.5])
        self.repetition = rng.choice([0, 0.1, 0.3])
        self.has_long_arrays = rng.random() < 0.25
        self.long_methods = rng.choice([0, 0, 0.04, 0.2])
