package programs;

import java.util.Objects;

/** Operations whose operands are constants only once they have been inlined, so that the compiler works them out. */
public final class Folding {
    static final int MIN = Integer.MIN_VALUE, MAX = Integer.MAX_VALUE;
    static final long LEAST = Long.MIN_VALUE, MOST = Long.MAX_VALUE, WIDE = 0x1234_5678_9abcL;
    static final double NAN = Double.NaN, INFINITE = Double.POSITIVE_INFINITY;

    static long mix(long a, long b, long c, long d) { return ((a * 31 + b) * 31 + c) * 31 + d; }

    static long ofInts(int a, int b) {
        return mix(a + b, a - b, a * b, a / (b | 1)) ^ mix(a % (b | 1), a & b, a | b, a ^ b) * 3
                ^ mix(a << b, a >> b, a >>> b, Integer.rotateLeft(a, b)) * 5 ^ mix(Math.min(a, b), a < b ? 1 : 2, a == b ? 1 : 2, 0) * 7;
    }

    static long ofInt(int a) {
        return mix(Integer.numberOfLeadingZeros(a), Integer.numberOfTrailingZeros(a), Integer.bitCount(a), Integer.reverseBytes(a))
                ^ mix((byte) a, (char) a, (short) a, a & 0xffffffffL) * 3 ^ mix(-a, Math.abs(a), Float.floatToRawIntBits(a), Double.doubleToRawLongBits(a)) * 5;
    }

    static long ofLongs(long a, long b) {
        return mix(a + b, a - b, a * b, a / (b | 1)) ^ mix(a % (b | 1), Math.multiplyHigh(a, b), a < b ? 1 : 2, a ^ b) * 3
                ^ mix(a << b, a >> b, a >>> b, Long.rotateLeft(a, (int) b)) * 5;
    }

    static long ofLong(long a) {
        return mix(Long.numberOfLeadingZeros(a), Long.numberOfTrailingZeros(a), Long.bitCount(a), Long.reverseBytes(a))
                ^ mix((int) a, Math.abs(a), Float.floatToRawIntBits(a), Double.doubleToRawLongBits(a)) * 3;
    }

    static long bits(double x) { return Double.doubleToLongBits(x); }

    static long ofDoubles(double a, double b) {
        return mix(bits(a + b), bits(a - b), bits(a * b), bits(a / b)) ^ mix((int) a, (long) a, bits((float) a), bits(Math.sqrt(Math.abs(-b)))) * 3;
    }

    static long orderOf(double a, double b) { return mix(a < b ? 1 : 2, a <= b ? 1 : 2, a > b ? 1 : 2, a >= b ? 1 : 2) + (a == b ? 100 : 0); }

    static int checked(int index, int length) {
        try {
            return Objects.checkIndex(index, length);
        } catch (IndexOutOfBoundsException e) {
            return -1;
        }
    }

    static int at(int[] array, int index) { return array[index]; }

    public static long[] ints() { return new long[] {ofInts(7, 3), ofInts(MIN, -1), ofInts(MAX, 33), ofInts(-9, -9), ofInts(-1, 31), ofInts(0, MIN)}; }
    public static long[] oneInt() { return new long[] {ofInt(0), ofInt(1), ofInt(-1), ofInt(MIN), ofInt(MAX), ofInt(0x1234_8180)}; }
    public static long[] longs() { return new long[] {ofLongs(7, 3), ofLongs(LEAST, -1), ofLongs(MOST, 65), ofLongs(-WIDE, WIDE), ofLongs(-1, 63)}; }
    public static long[] oneLong() { return new long[] {ofLong(0), ofLong(1), ofLong(-1), ofLong(LEAST), ofLong(MOST), ofLong(WIDE)}; }
    public static long[] doubles() { return new long[] {ofDoubles(0.1, 3), ofDoubles(-0.0, 0.0), ofDoubles(NAN, 1), ofDoubles(-1e19, INFINITE), ofDoubles(3e9, -2)}; }
    public static long[] orders() { return new long[] {orderOf(1, 2), orderOf(2, 1), orderOf(0.0, -0.0), orderOf(NAN, 1), orderOf(1, NAN), orderOf(NAN, NAN)}; }
    public static int[] indices() { return new int[] {checked(0, 1), checked(3, 4), checked(4, 4), checked(0, 0), checked(-1, 4)}; }
    public static int justBeyond(boolean isBeyond) { return isBeyond ? at(new int[3], 3) : at(new int[3], 2); }
}
