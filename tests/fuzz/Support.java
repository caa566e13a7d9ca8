package programs;

import java.lang.invoke.*;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import jdk.internal.misc.Unsafe;

/** What generated programs work on. Input 0 gives tame values; the others give edges, nulls and aliases. */
final class Support {
    interface Scorer {
        int score(int x);

        default int twice(int x) { return score(score(x)); }
    }

    static class Node implements Cloneable {
        byte b; short s; char c; int i; long l; float f; double d; volatile int v; Node next; Object any;

        Node(int seed) { i = seed; }
        Node(int seed, Node next) { this(seed); this.next = next; l = ~seed; }
        int weigh(int x) { return x + i; }
        /** Never inlined. */
        int apartMeet(Node other) { return i + other.i; }
        /** A null would be an address to Unsafe. */
        final Node self() { return this; }
        synchronized int locked(int x) { return i += 1000 / x; }

        Node copy() {
            try {
                return (Node) clone();
            } catch (CloneNotSupportedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static class Left extends Node implements Scorer {
        Left(int seed) { super(seed); }
        @Override int weigh(int x) { return i ^= x; }
        @Override int apartMeet(Node other) { return i - other.i; }
        public int score(int x) { return x * 3 + b; }
    }

    static final class Deep extends Left {
        Deep(int seed) { super(seed); d = seed; }
        @Override public int score(int x) { return next.i - x; }
    }

    static final class Right extends Node implements Scorer {
        Right(int seed) { super(seed); }
        @Override int weigh(int x) { return i % x; }
        @Override int apartMeet(Node other) { return other.i++; }
        public int score(int x) { return s += x; }
    }

    record Pair(int first, Node second) {}

    static final class Thrown extends RuntimeException {
        Thrown(int code) { super("code " + code, null, false, false); }
    }

    static final class Weak extends java.lang.ref.WeakReference<Object> {
        Weak(Object referent) { super(referent); }
    }

    static class Finalizable implements Cloneable {
        private static final class Finalized extends Finalizable {
            @Override @SuppressWarnings({"deprecation", "removal"}) protected void finalize() { finalized++; }
        }

        static int finalized;
        private static final Object FINALIZERS;
        private static final long NEWEST, REFERENT = Raw.U.objectFieldOffset(java.lang.ref.Reference.class, "referent");

        static {
            try {
                var field = Class.forName("java.lang.ref.Finalizer").getDeclaredField("unfinalized");
                FINALIZERS = Raw.U.staticFieldBase(field);
                NEWEST = Raw.U.staticFieldOffset(field);
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

        static Finalizable of(boolean hasFinalizer) { return hasFinalizer ? new Finalized() : new Finalizable(); }

        Finalizable copy() throws CloneNotSupportedException { return (Finalizable) clone(); }

        /** Of an object that has just been made. */
        boolean awaitsFinalizer() {
            Object newest = Raw.U.getReferenceVolatile(FINALIZERS, NEWEST);
            return newest != null && Raw.U.getReference(newest, REFERENT) == this;
        }
    }

    static final class Dice {
        static int roll(int seed) {
            int mixed = seed * 0x9e3779b9;
            return (mixed ^ mixed >>> 15) * 0x85ebca6b;
        }
    }

    /** Constants that javac cannot fold. */
    static final class Fixed {
        enum Colour {
            RED, GREEN { @Override boolean isWarm() { return false; } }, AMBER;

            private static final Colour[] ALL = values();
            static Colour of(int x) { return ALL[(x & 0xff) % 3]; }
            boolean isWarm() { return true; }
        }

        static final int INT = Integer.parseInt("7");
        static final long LONG = Long.parseLong("-4294967297");
        static final boolean YES = INT > 0;
        static final int[] TABLE = {3, 0, -1, 255, 9, 1 << 31, 2, 1};
        static final Pair PAIR = new Pair(INT, null);
        static final Integer BOX = 1000;
        static final String TEXT = "constant".repeat(2);
        static final Object NOTHING = YES ? null : TEXT;
        static final Class<?> TYPE = Left.class;
        static final Scorer SCORER = x -> x * INT;

        static int nextIfSame(Object key, Node node) { return key == node ? ((Node) key).next.i : 0; }
    }

    /** Each offset is checked, and counts bytes. */
    static final class Raw {
        static final Unsafe U = Unsafe.getUnsafe();
        static final long I = offset("i"), L = offset("l"), NEXT = offset("next"), ANY = offset("any");
        static final long BYTES = U.arrayBaseOffset(byte[].class), LONGS = U.arrayBaseOffset(long[].class);
        static final long TEXT = U.objectFieldOffset(String.class, "value");

        static String newString() { return new String(); }

        static void putStatic(Class<?> holder, String name, int value) {
            try {
                var field = holder.getDeclaredField(name);
                U.putInt(U.staticFieldBase(field), U.staticFieldOffset(field), value);
            } catch (NoSuchFieldException e) {
                throw new AssertionError(e);
            }
        }

        static long offset(String field) { return U.objectFieldOffset(Node.class, field); }
        static long at(byte[] array, int index, int width) { return BYTES + Objects.checkIndex(index, array.length - width + 1); }
        static long at(int[] array, int index, int width) { return BYTES + Objects.checkIndex(index, 4 * array.length - width + 1); }
        static int intAt(byte[] array, int index) { return U.getIntUnaligned(array, at(array, index, 4)); }
        static boolean booleanAt(byte[] array, int index) { return U.getBoolean(array, at(array, index, 1)); }
        static short shortAt(int[] array, int index) { return U.getShortUnaligned(array, at(array, index, 2)); }
    }

    static final class Invokers {
        static final VarHandle I, INTS = MethodHandles.arrayElementVarHandle(int[].class);
        static final VarHandle NODES = MethodHandles.arrayElementVarHandle(Node[].class);
        static final VarHandle INT_VIEW = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
        static final VarHandle LONG_VIEW = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
        static final MethodHandle WEIGH, SET_I, NEW, SUM, GUARDED, CATCHING;

        static boolean isOdd(int x) { return (x & 1) != 0; }

        static {
            try {
                MethodHandles.Lookup lookup = MethodHandles.lookup();
                MethodType binary = MethodType.methodType(int.class, int.class, int.class);
                MethodHandle modulo = lookup.findStatic(Math.class, "floorMod", binary);
                I = lookup.findVarHandle(Node.class, "i", int.class);
                WEIGH = lookup.findVirtual(Node.class, "weigh", MethodType.methodType(int.class, int.class));
                SET_I = lookup.findSetter(Node.class, "i", int.class);
                NEW = lookup.findConstructor(Node.class, MethodType.methodType(void.class, int.class));
                SUM = lookup.findStatic(Integer.class, "sum", binary);
                GUARDED = MethodHandles.guardWithTest(lookup.findStatic(Invokers.class, "isOdd", MethodType.methodType(boolean.class, int.class)), SUM, modulo);
                CATCHING = MethodHandles.catchException(modulo, ArithmeticException.class, MethodHandles.dropArguments(SUM, 0, ArithmeticException.class));
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }
    }

    static final class Buffers {
        private static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(24);

        static ByteBuffer little(byte[] bytes) { return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN); }
        static ByteBuffer direct() { return DIRECT.clear().putLong(0, 1).putLong(8, -2).putLong(16, 3); }
    }

    static final int[] INTS = {
        0, 1, -1, 2, 7, 31, 32, 33, 127, 128, -128, 255, 256, 32767, -32768, 65535, 65536, -7, 5, 3,
        Integer.MAX_VALUE, Integer.MAX_VALUE - 1, Integer.MAX_VALUE - 5, Integer.MIN_VALUE, Integer.MIN_VALUE + 1,
    };
    private static final long[] LONGS = {
        0, 1, -1, 63, 64, 1L << 31, -(1L << 31) - 1, 1L << 32, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE,
    };
    private static final double[] DOUBLES = {
        0.0, -0.0, 1.5, -2.5, Double.NaN, 1 / 0.0, -1 / 0.0, Double.MIN_VALUE, 2147483648.0, -9.3e18, 1e-40, 0.1,
    };
    private static final String[] STRINGS = {"", "a", "abcdefghijklmnopqrstuvwxyz", "abcdefghijklmnopqrstuvwxyZ", "\u20acuro sign", "caf\u00e9"};

    static int counter;
    static Object kept;

    static int pick(int input, int salt, int choices) {
        int mixed = (input * 0x9e3779b9 + salt) * 0x85ebca6b;
        return ((mixed ^ mixed >>> 15) * 0xc2b2ae35 >>> 8) % choices;
    }

    private static boolean isTame(int input, int salt) { return pick(input, ~salt, 12) >= input; }

    static int anInt(int input, int salt) { return isTame(input, salt) ? 1 + pick(input, salt, 7) : INTS[pick(input, salt, INTS.length)]; }
    static long aLong(int input, int salt) { return isTame(input, salt) ? 1 + salt : LONGS[pick(input, salt, LONGS.length)]; }
    static double aDouble(int input, int salt) { return isTame(input, salt) ? salt / 8.0 : DOUBLES[pick(input, salt, DOUBLES.length)]; }
    static String aString(int input, int salt) { return STRINGS[isTame(input, salt) ? 2 : pick(input, salt, STRINGS.length)]; }
    static int aLength(int input, int salt) { return (isTame(input, salt) ? 16 : pick(input, salt, 40)) + (salt > 200 ? salt - 100 : 0); }

    static Node aNode(int input, int salt) {
        Node node = switch (isTame(input, salt) ? 0 : pick(input, salt, 4)) {
            case 0 -> new Left(salt);
            case 1 -> new Right(salt);
            case 2 -> new Deep(salt);
            default -> new Node(salt);
        };
        node.next = isTame(input, salt + 1) ? node : null;
        return node;
    }

    static int[] ints(int input, int salt) {
        int[] array = new int[aLength(input, salt)];
        for (int k = 0; k < array.length; k++) array[k] = anInt(input, salt + k);
        return array;
    }

    static long[] longs(int input, int salt) {
        long[] array = new long[aLength(input, salt)];
        for (int k = 0; k < array.length; k++) array[k] = aLong(input, salt + k);
        return array;
    }

    static double[] doubles(int input, int salt) {
        double[] array = new double[aLength(input, salt)];
        for (int k = 0; k < array.length; k++) array[k] = aDouble(input, salt + k);
        return array;
    }

    static byte[] bytes(int input, int salt) {
        byte[] array = new byte[aLength(input, salt) * 5 / 2];
        for (int k = 0; k < array.length; k++) array[k] = (byte) anInt(input, salt + k);
        return array;
    }

    static char[] chars(int input, int salt) {
        char[] array = new char[aLength(input, salt) * 2];
        for (int k = 0; k < array.length; k++) array[k] = (char) anInt(input, salt + k);
        return array;
    }

    static short[] shorts(int input, int salt) {
        short[] array = new short[aLength(input, salt) * 2];
        for (int k = 0; k < array.length; k++) array[k] = (short) anInt(input, salt + k);
        return array;
    }

    static float[] floats(int input, int salt) {
        float[] array = new float[aLength(input, salt) * 2];
        for (int k = 0; k < array.length; k++) array[k] = (float) aDouble(input, salt + k);
        return array;
    }

    static boolean[] booleans(int input, int salt) {
        boolean[] array = new boolean[aLength(input, salt) * 2];
        for (int k = 0; k < array.length; k++) array[k] = anInt(input, salt + k) > 3;
        return array;
    }

    static Node[] nodes(int input, int salt) {
        Node[] array = isTame(input, salt) ? new Node[16] : new Left[aLength(input, salt)];
        for (int k = 0; k < array.length; k++) array[k] = new Left(k);
        return array;
    }

    static long outcome(java.util.function.LongSupplier code) {
        try {
            return code.getAsLong();
        } catch (RuntimeException e) {
            return e.getClass().getName().hashCode();
        }
    }

    static long digest(Object value) {
        if (value instanceof Node n) {
            return Arrays.hashCode(new double[] {n.b, n.s, n.c, n.i, n.f, n.d, n.v, n.next == null ? 0 : n.next.i}) + n.l;
        }
        if (value instanceof Object[] array) {
            long sum = 0;
            for (Object element : array) sum = sum * 31 + digest(element);
            return sum;
        }
        if (value instanceof Throwable thrown) {
            // The text of a NullPointerException is slow to make, and C1 has one of its own for a buffer's index.
            boolean hasText = !(thrown instanceof NullPointerException) && thrown.getClass() != IndexOutOfBoundsException.class;
            return thrown.getClass().getName().hashCode() + (hasText ? digest(thrown.getMessage()) : 0);
        }
        return value instanceof String || value instanceof Number ? value.hashCode() : Arrays.deepHashCode(new Object[] {value});
    }
}
