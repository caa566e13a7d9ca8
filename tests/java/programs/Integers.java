package programs;

/** Arithmetic on ints and longs. It needs no heap, no calls and, but for division, no exceptions. */
public final class Integers {
    public static int add(int a, int b) { return a + b; }
    public static int subtract(int a, int b) { return a - b; }
    public static int multiply(int a, int b) { return a * b; }
    public static int divide(int a, int b) { return a / b; }
    public static int remainder(int a, int b) { return a % b; }
    public static int negate(int a) { return -a; }
    public static int bits(int a, int b) { return (a & b) * 31 + (a | b) * 17 + (a ^ b) + (~a & b); }
    public static int shiftLeft(int a, int b) { return a << b; }
    public static int shiftRight(int a, int b) { return a >> b; }
    public static int shiftUnsigned(int a, int b) { return a >>> b; }
    public static int rotate(int a, int b) { return (a << b | a >>> -b) ^ (a << 7 | a >>> 25); }
    public static int shiftByConstants(int a) { return (a << 33) + (a >> 32) + (a >>> -1) + (a << 24 >> 24); }
    public static int addressForms(int a, int b) { return a + b * 4 + 12 ^ a * 9 ^ b * 8 - 0x7fffffff; }
    public static int multiplyByConstants(int a) { return a * 3 ^ a * -1 ^ a * 16 ^ a * 0 ^ a * 0x80000000 ^ a * 1000003; }
    public static int divideByPowers(int a) { return a / 2 + a / 8 * 3 + a / -4 * 5 + a / 0x80000000 * 7 + a / 1; }
    public static int divideByConstants(int a) { return a / 3 + a / 7 * 3 + a / -10 * 5 + a / 0x7fffffff * 7 + a / -1; }
    public static int remainderByConstants(int a) { return a % 2 + a % 8 * 3 + a % -4 * 5 + a % 7 * 11 + a % -1 + a % 0x80000000; }
    public static int quotientAndRemainder(int a, int b) { return a / b * 31 + a % b + a + b; }
    public static int identities(int a) { return (a - a) + (a ^ a) + (a & a) + (a | 0) + (a & -1) + (0 - (0 - a)) + (a + 5 - 5); }
    public static int narrow(int a) { return (byte) a * 3 + (short) a * 5 + (char) a * 7; }
    public static int widen(byte b, short s, char c, boolean z) { return z ? b * s + c : b >>> 4 ^ s >> 3 ^ c << 17; }
    public static byte returnByte(int a) { return (byte) (a + 1); }
    public static char returnChar(int a) { return (char) (a - 1); }
    public static short returnShort(int a) { return (short) (a * 3); }
    public static int increment(int a) { a += 1; a -= 128; a += 32767; return a++ + ++a; }
    public static int constants(int a) { return ((((((a * -1 + 0) * 2 + 1) * 3 + 4) * 5 + 100) * -100) ^ 30000) + 100000; }

    public static long addLongs(long a, long b) { return a + b; }
    public static long subtractLongs(long a, long b) { return a - b; }
    public static long multiplyLongs(long a, long b) { return a * b; }
    public static long divideLongs(long a, long b) { return a / b; }
    public static long remainderOfLongs(long a, long b) { return a % b; }
    public static long negateLong(long a) { return -a; }
    public static long bitsOfLongs(long a, long b) { return (a & b) * 31 + (a | b) * 17 + (a ^ b) + (~a & b); }
    public static long shiftLongs(long a, int b) { return (a << b) * 3 + (a >> b) * 5 + (a >>> b); }
    public static long shiftLongByConstants(long a) { return (a << 65) + (a >> 64) + (a >>> -1) + (a << 32 >> 32) + (a >>> 32); }
    public static long wideConstants(long a) { return (a + 0x8000_0000L ^ a - 0x8000_0000L) + (a & 0xffff_ffffL) + (a | 1L << 40) + 1; }
    public static long divideLongByConstants(long a) { return a / 2 + a / 7 * 3 + a / -10 * 5 + a / (1L << 40) + a / Long.MIN_VALUE + a / -1; }
    public static long remainderOfLongByConstants(long a) { return a % 2 + a % 7 * 3 + a % -16 * 5 + a % 10_000_000_019L + a % -1; }
    public static long extend(int a, int b) { return (long) a * b + (long) (a + b) + (a & 0xffff_ffffL); }
    public static long truncate(long a, long b) { return (int) a + (long) (int) (a + b) + ((int) a >>> 1) + ((int) b & 0xffff_ffffL); }

    public static int compare(int a, int b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a >= b ? 16 : 0) | (a > b ? 32 : 0);
    }

    public static int compareWithZero(int a) {
        return (a < 0 ? 1 : 0) | (a <= 0 ? 2 : 0) | (a == 0 ? 4 : 0) | (a != 0 ? 8 : 0) | (a >= 0 ? 16 : 0) | (a > 0 ? 32 : 0);
    }

    public static int compareLongs(long a, long b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != 0 ? 8 : 0) | (a >= 1L << 32 ? 16 : 0) | (a > b ? 32 : 0);
    }

    /** Each of these is true or false only if overflow is forgotten. */
    public static int compareOverflowing(int a, int b) {
        return (a + 1 > a ? 1 : 0) | (a - b < 0 ? 2 : 0) | (-a < 0 ? 4 : 0) | (a * 2 / 2 == a ? 8 : 0)
                | (a + 0x80000000 < b + 0x80000000 ? 16 : 0) | ((a & b) > 0 ? 32 : 0) | ((int) (a + 1L) > a ? 64 : 0);
    }

    /** More live values than there are registers, around instructions that need particular ones. */
    public static long pressure(int a, long b) {
        int c = a + 1, d = a * 3, e = a ^ 5, f = a >> 2, g = a - 9, h = a * a, i = ~a, j = a << 3;
        long k = b + 1, l = b * 3, m = b ^ 5, n = b >> 2, o = b - 9, p = b * b, q = ~b, r = b << 3;
        for (int round = 0; round < 3; round++) {
            c += d / (e | 1);
            k ^= l % (m | 1);
            f ^= g << h;
            n += o >>> i;
            j -= (int) (p >> c);
            q += r * f;
        }
        return c + 3 * d + 5 * e + 7 * f + 11 * g + 13 * h + 17 * i + 19 * j + k + 3 * l + 5 * m + 7 * n + 11 * o + 13 * p + 17 * q + 19 * r;
    }
}
