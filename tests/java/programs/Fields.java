package programs;

import harness.Inputs;
import harness.NotInlined;
import harness.Vm;

/** Instance and static fields of every type, and loads that may or may not be merged. */
public final class Fields {
    static class All {
        boolean z; byte b; short s; char c; int i; long j; float f; double d; Object o;
        volatile int volatileInt; volatile long volatileLong; volatile double volatileDouble; volatile Object volatileObject;

        @Override public String toString() {
            return z + " " + b + " " + s + " " + (int) c + " " + i + " " + j + " " + f + " " + d + " " + (o == null);
        }
    }

    static final class Hiding extends All {
        int i = 5;
    }

    record Point(int x, long y, Point next) {}

    static boolean z; static byte b; static short s; static char c; static int i; static long j; static float f;
    static double d; static Object o; static volatile long volatileLong;

    static final int FOLDED_INT = Integer.parseInt("-12");
    static final byte FOLDED_BYTE = Byte.parseByte("-3");
    static final char FOLDED_CHAR = "\uffee".charAt(0);
    static final boolean FOLDED_BOOLEAN = Boolean.parseBoolean("true");
    static final long FOLDED_LONG = Long.parseLong("-123456789012");
    static final float FOLDED_FLOAT = Float.parseFloat("-0");
    static final double FOLDED_DOUBLE = Double.parseDouble("1e-320");
    static final Object FOLDED_NULL = System.getProperty("no such property");
    static final Point ORIGIN = new Point(1, 2, new Point(3, 4, null));
    static final int[] CHANGING_ARRAY = {1, 2};
    static final All CHANGING_OBJECT = new All();

    @Inputs static All[] holders() {
        return new All[] {new All(), new Hiding(), null};
    }

    public static double instanceFields(All all, long value) {
        all.z = value > 0; all.b = (byte) value; all.s = (short) value; all.c = (char) value; all.i = (int) value;
        all.j = value; all.f = value; all.d = value; all.o = all;
        Vm.disturb();
        return (all.z ? 1 : 0) + all.b + all.s + all.c + all.i + all.j + all.f + all.d + (all.o == all ? 1 : 0);
    }

    public static long storesForwardedToLoads(All all, int value) {
        all.b = (byte) value; all.s = (short) value; all.c = (char) value;
        all.b += 100; all.s *= 300; all.c -= 7;
        return all.b + all.s * 3L + all.c * 5L + all.j++ + (all.i = value) + (long) (all.d += 2);
    }

    public static Object[] staticFields(long value) {
        z = value > 0; b = (byte) value; s = (short) value; c = (char) value; i = (int) value;
        j = value; f = value; d = value; o = value; volatileLong = value;
        Vm.disturb();
        return new Object[] {z, b, s, c, i++, j--, f, d, o, volatileLong};
    }

    public static Object[] volatileFields(All all, long value) {
        all.volatileInt = (int) value;
        all.volatileLong = value;
        all.volatileDouble = value;
        all.volatileObject = "set";
        return new Object[] {all.volatileInt++, all.volatileLong, all.volatileDouble, all.volatileObject};
    }

    public static Object[] constants() {
        return new Object[] {FOLDED_INT, FOLDED_BYTE, FOLDED_CHAR, FOLDED_BOOLEAN, FOLDED_LONG, FOLDED_FLOAT,
            FOLDED_DOUBLE, FOLDED_NULL, ORIGIN.next().y(), ORIGIN.next().next(), "literal", int[].class, Point.class};
    }

    public static int contentsOfConstantsChange(int value) {
        change(value);
        return CHANGING_ARRAY[1] + CHANGING_OBJECT.i + CHANGING_ARRAY.length;
    }

    @NotInlined static void change(int value) {
        CHANGING_ARRAY[1] = value;
        CHANGING_OBJECT.i = value * 3;
    }

    public static int hiddenField(All all) {
        all.i = 1;
        return all instanceof Hiding hiding ? hiding.i * 10 + all.i : all.i;
    }

    public static int aliases(All a, boolean same) {
        All other = same ? a : new All();
        a.i = 1;
        other.i = 2;
        return a.i;
    }

    public static int callChangesField(All all) {
        int before = all.i;
        bump(all);
        return before * 100 + all.i;
    }

    @NotInlined static void bump(All all) {
        all.i += 7;
    }

    public static int branchChangesField(All all, boolean store) {
        int before = all.i;
        if (store) {
            all.i = 9;
        }
        return before * 100 + all.i;
    }

    public static int loopChangesField(All all, int count) {
        int sum = all.i;
        for (int round = 0; round < (count & 7); round++) {
            sum = sum * 3 + all.i;
            if (round % 2 == 1) {
                all.i += round;
            }
        }
        return sum + all.i;
    }

    public static int handlerSeesStores(All all, int divisor) {
        try {
            all.i = 1;
            all.i = 10 / divisor;
            all.i++;
        } catch (ArithmeticException e) {
            return all.i;
        }
        return -all.i;
    }

    public static void unusedLoadStillChecksNull(All all) {
        int unused = all.i;
    }

    public static String freshObjectIsZero() {
        return new Hiding().toString();
    }

    public static long linkedObjects(int count) {
        Point list = null;
        for (int n = 0; n < (count & 7); n++) {
            list = new Point(n, count, list);
            Vm.disturb();
        }
        long sum = 0;
        for (; list != null; list = list.next()) {
            sum = sum * 31 + list.x() + list.y();
        }
        return sum;
    }
}
