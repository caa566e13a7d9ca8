package harness;

import java.lang.reflect.Array;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import jdk.internal.misc.Unsafe;

/** The source of one case's arguments, which are the same in every JVM. */
public final class Draw {
    /** Edges of the floating-point types that only their bits tell apart: NaNs, quiet and signalling. */
    private static final long[] DOUBLE_NANS = {0x7ff8_0000_0000_0123L, 0xfff8_4000_0000_0000L, 0x7ff0_0000_0000_0001L};
    private static final int[] FLOAT_NANS = {0x7fc0_0123, 0xffc4_0000, 0x7f80_0001};
    /** So many first cases have their own number as their first length. */
    private static final int SHORT_LENGTHS = 70;
    private static final Unsafe U = Unsafe.getUnsafe();
    private static final long MEMORY = U.allocateMemory(4096);

    /** Bytes outside the heap. The callee gets the address of the one at that index. */
    public record Place(int size, int index) {
        long address() { return MEMORY + index; }

        byte[] bytes() {
            byte[] bytes = new byte[size];
            U.copyMemory(null, MEMORY, bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, size);
            return bytes;
        }
    }

    private final SplittableRandom random;
    private final int index;
    private boolean hasDrawnLength;

    Draw(String name, int index) {
        this.random = new SplittableRandom((long) name.hashCode() << 32 | index);
        this.index = index;
    }

    public int below(int bound) { return random.nextInt(bound); }
    public int between(int least, int most) { return random.nextInt(least, most + 1); }
    public boolean oneIn(int cases) { return below(cases) == 0; }
    @SafeVarargs public final <T> T among(T... values) { return values[below(values.length)]; }
    public int offset() { return oneIn(3) ? 0 : below(34); }

    /** Every short length, and then mostly those around the widths of vectors and of unrolled loops. */
    public int length() {
        boolean isFirst = !hasDrawnLength;
        hasDrawnLength = true;
        return isFirst && index < SHORT_LENGTHS ? index : oneIn(4) ? below(300) : (4 << below(9)) + between(-2, 2);
    }

    /** Mostly the value, and at times one that a range check has to think about. */
    public int spoilt(int value) {
        return oneIn(25) ? among(-1, value + 1, value + 40, Integer.MIN_VALUE, -value) : value;
    }

    public <T> T orNull(T value) { return oneIn(40) ? null : value; }

    public byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** At times full of ones, which carry furthest. */
    public int[] ints(int length) {
        int[] ints = new int[length];
        boolean isFull = oneIn(5);
        for (int i = 0; i < length; i++) {
            ints[i] = isFull || oneIn(8) ? -1 : random.nextInt();
        }
        return ints;
    }

    public Object array(Class<?> element, int length) {
        Object array = Array.newInstance(element, length);
        for (int i = 0; i < length; i++) {
            Array.set(array, i, element.isPrimitive() ? randomNumber(element) : oneIn(9) ? null : "s" + below(99));
        }
        return array;
    }

    /** Only one place can be in use. */
    public Place outside(byte[] bytes, int index) {
        U.copyMemory(bytes, Unsafe.ARRAY_BYTE_BASE_OFFSET, null, MEMORY, bytes.length);
        return new Place(bytes.length, index);
    }

    public Object object() { return among(EdgeValues.objects()); }

    public Object number(Class<?> type) {
        return oneIn(2) ? edge(type, below(edgeCount(type))) : randomNumber(type);
    }

    /** The first cases have all combinations of edges, if there are at most two parameters. */
    Object[] numbers(Class<?>[] types) {
        Object[] numbers = new Object[types.length];
        for (int i = 0, rest = index; i < types.length; rest /= edgeCount(types[i++])) {
            numbers[i] = index < combinations(types) ? edge(types[i], rest % edgeCount(types[i])) : number(types[i]);
        }
        return numbers;
    }

    static int combinations(Class<?>[] types) {
        return types.length > 2 ? 0 : IntStream.range(0, types.length).map(i -> edgeCount(types[i])).reduce(1, (a, b) -> a * b);
    }

    private static int edgeCount(Class<?> type) {
        return Array.getLength(edges(type)) + (type == float.class || type == double.class ? FLOAT_NANS.length : 0);
    }

    private static Object edge(Class<?> type, int index) {
        Object edges = edges(type);
        int beyond = index - Array.getLength(edges);
        return beyond < 0 ? Array.get(edges, index)
                : type == float.class ? (Object) Float.intBitsToFloat(FLOAT_NANS[beyond]) : (Object) Double.longBitsToDouble(DOUBLE_NANS[beyond]);
    }

    private static Object edges(Class<?> type) {
        return switch (type.getName()) {
            case "boolean" -> EdgeValues.booleans();
            case "byte" -> EdgeValues.bytes();
            case "char" -> EdgeValues.chars();
            case "short" -> EdgeValues.shorts();
            case "int" -> EdgeValues.ints();
            case "long" -> EdgeValues.longs();
            case "float" -> EdgeValues.floats();
            case "double" -> EdgeValues.doubles();
            default -> throw new IllegalArgumentException("a row has to say what to pass as " + type);
        };
    }

    /** Of any magnitude. Random bits alone would hardly ever make a number with both a whole part and a fraction. */
    private Object randomNumber(Class<?> type) {
        long bits = random.nextLong();
        return switch (type.getName()) {
            case "boolean" -> bits < 0;
            case "byte" -> (byte) bits;
            case "char" -> (char) bits;
            case "short" -> (short) bits;
            case "int" -> (int) bits >> below(32);
            case "long" -> bits >> below(64);
            case "float" -> oneIn(3) ? Float.intBitsToFloat((int) bits) : (bits >> below(64)) / 1024f;
            default -> oneIn(3) ? Double.longBitsToDouble(bits) : (bits >> below(64)) / 1024.0;
        };
    }
}
