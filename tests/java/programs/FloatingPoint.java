package programs;

import harness.Vm;

/** Floats and doubles, to the bit. */
public final class FloatingPoint {
    public static float addFloats(float a, float b) { return a + b; }
    public static float subtractFloats(float a, float b) { return a - b; }
    public static float multiplyFloats(float a, float b) { return a * b; }
    public static float divideFloats(float a, float b) { return a / b; }
    public static float remainderOfFloats(float a, float b) { return a % b; }
    public static float negateFloat(float a) { return -a; }
    public static double addDoubles(double a, double b) { return a + b; }
    public static double subtractDoubles(double a, double b) { return a - b; }
    public static double multiplyDoubles(double a, double b) { return a * b; }
    public static double divideDoubles(double a, double b) { return a / b; }
    public static double remainderOfDoubles(double a, double b) { return a % b; }
    public static double negateDouble(double a) { return -a; }
    public static double remainderAmongLiveValues(double a, float b, int c) { return a * 3 + a % b + b * c + c; }

    public static int floatToInt(float a) { return (int) a; }
    public static long floatToLong(float a) { return (long) a; }
    public static double floatToDouble(float a) { return a; }
    public static int doubleToInt(double a) { return (int) a; }
    public static long doubleToLong(double a) { return (long) a; }
    public static float doubleToFloat(double a) { return (float) a; }
    public static float intToFloat(int a) { return a; }
    public static double intToDouble(int a) { return a; }
    public static float longToFloat(long a) { return a; }
    public static double longToDouble(long a) { return a; }
    public static int toNarrowTypes(double a) { return (byte) a + (char) a * 3 + (short) (float) a * 5; }
    public static long roundTrips(long a) { return (long) (double) a ^ (int) (float) (int) a; }

    /** Rules of algebra that IEEE 754 breaks. */
    public static double[] falseIdentities(double a) {
        return new double[] {a + 0.0, a - 0.0, 0.0 - a, a * 0.0, a * 1.0, a - a, a / a, a * -1.0, a / 10, a / 4, a + 1 - 1, (float) a};
    }

    public static float[] falseIdentitiesOfFloats(float a) {
        return new float[] {a + 0f, 0f - a, a * 0f, a * 1f, a * 2f, a - a, a / 3f, a / 0x1p127f, a + 0.1f + 0.2f};
    }

    public static double notFused(double a, double b) { return a * b + 0.1 * a; }

    /** Locals, so that the folding is left to the compiler under test. */
    public static Object[] foldedConstants() {
        double zero = 0, nan = zero / zero, big = 1e300;
        float third = 1f / 3, huge = 1e30f;
        return new Object[] {-zero, 1 / -zero, (int) nan, (long) nan, (int) big, (long) -big, (float) big, (int) huge,
            third * 3, big % 7, -huge % 7, nan < 1, nan > 1, nan == nan, nan != nan, zero == -zero};
    }

    public static int compareFloats(float a, float b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a >= b ? 16 : 0) | (a > b ? 32 : 0)
                | (!(a < b) ? 64 : 0) | (!(a >= b) ? 128 : 0);
    }

    public static int compareDoubles(double a, double b) {
        return (a < b ? 1 : 0) | (a <= b ? 2 : 0) | (a == b ? 4 : 0) | (a != b ? 8 : 0) | (a >= b ? 16 : 0) | (a > b ? 32 : 0)
                | (!(a > b) ? 64 : 0) | (!(a <= b) ? 128 : 0) | (a == a ? 256 : 0);
    }

    public static double select(double a, double b) { return a < b ? a : b; }
    public static float selectFloat(float a, float b) { return a >= b ? a : b; }
    public static long bitsOfDouble(double a) { return Double.doubleToRawLongBits(a) + 3 * Double.doubleToLongBits(a * 0); }
    public static int bitsOfFloat(float a) { return Float.floatToRawIntBits(a) + 3 * Float.floatToIntBits(a * 0); }
    public static double doubleOfBits(long a) { return Double.longBitsToDouble(a); }
    public static float floatOfBits(int a) { return Float.intBitsToFloat(a); }
    public static long payloadOfNan(int a) { return Double.doubleToRawLongBits(Double.longBitsToDouble(0x7ff8_0000_0000_0000L | a & 0xffff)); }

    public static double sumInOrder(double[] values) {
        double sum = 0;
        for (double value : values) {
            sum += value;
        }
        return sum;
    }

    public static float localsInFirstSlots(int count) {
        float a = count, b = 1, c = 2;
        for (int i = 0; i < (count & 7); i++) {
            a += b;
            b *= c;
            c -= a;
        }
        return a + b + c;
    }

    public static double pressureAcrossCalls(double a, float b) {
        double c = a + 1, d = a * 3, e = a - 5, f = a / 7, g = a * a, h = -a, i = a + b, j = a - b, k = a * b;
        float l = b + 1, m = b * 3, n = b - 5, o = b / 7, p = b * b, q = -b, r = l * m, s = n - o, t = p + q;
        for (int round = 0; round < 3; round++) {
            Vm.disturb();
            c += d * e;
            l -= m * n;
            f = g - f;
        }
        return c + d + e + f + g + h + i + j + k + (l + m + n + o + p + q + r + s + t);
    }
}
