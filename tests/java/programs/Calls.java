package programs;

import harness.Among;
import harness.Inputs;
import harness.NotInlined;
import harness.Vm;
import java.util.AbstractList;
import java.util.List;

/** Every kind of call, with one, two and many receivers, and arguments on the stack. */
public final class Calls {
    interface Named {
        default String name() { return "named " + secret(); }
        private int secret() { return 7; }
        static int count() { return 3; }
    }

    interface Shape extends Named {
        int area(int scale);
    }

    abstract static class Base implements Shape {
        int sides() { return 0; }
        abstract long id();
        final int twice() { return 2 * sides(); }
        private int own() { return 11; }
        @Override public String toString() { return getClass().getSimpleName(); }
    }

    static class Square extends Base {
        @Override public int area(int scale) { return scale * scale; }
        @Override int sides() { return 4; }
        @Override long id() { return 1L << 40; }
    }

    static class Cube extends Square {
        @Override public int area(int scale) { return 6 * super.area(scale); }
        @Override public String name() { return "cube, " + super.name(); }
    }

    static final class Circle extends Base {
        @Override public int area(int scale) { Vm.disturb(); return 3 * scale * scale; }
        @Override long id() { return -2; }
        int own() { return 12; }
    }

    static final class Broken extends Base {
        @Override public int area(int scale) { return 1 / (scale & 1); }
        @Override long id() { throw new UnsupportedOperationException("no id"); }
    }

    record Blob(int size) implements Shape {
        @Override public int area(int scale) { return size + scale; }
    }

    interface Lonely {
        int value();
    }

    record Only(int value) implements Lonely {}

    @Inputs static Shape[] shapes() {
        return new Shape[] {new Square(), new Cube(), new Circle(), new Broken(), new Blob(5), scale -> -scale, null};
    }

    @Inputs static Base[] bases() {
        return new Base[] {new Square(), new Cube(), new Circle(), new Broken(), null};
    }

    @Inputs static Square[] squares() {
        return new Square[] {new Square(), new Cube(), null};
    }

    @Inputs static Lonely[] lonely() {
        return new Lonely[] {new Only(4), null};
    }

    public static int manyImplementers(Shape shape, @Among({3, 2}) int scale) { return shape.area(scale) + 1; }
    public static int oneImplementer(Lonely lonely) { return lonely.value(); }
    public static String defaultMethod(Shape shape) { return shape.name() + Named.count(); }
    public static long manySubclasses(Base base) { return base.sides() + base.id(); }
    public static int twoSubclasses(Square square) { return square.area(5); }
    public static int neverOverridden(Square square) { return square.sides(); }
    public static int finalMethod(Base base) { return base.twice(); }
    public static int privateMethod(Base base) { return base.own(); }
    public static int interfaceMethodThroughClass(Base base) { return base.area(3) + base.name().length(); }
    public static boolean objectMethodThroughInterface(Shape shape) { return shape.equals(shape); }
    public static int exactReceiver(boolean cube) { return (cube ? new Cube() : new Square()).area(2) + new Cube().area(1); }
    public static boolean methodOfArray(int[] array) { return array.equals(array) && array.getClass() == int[].class; }
    public static boolean nativeMethods(Object object) { return Thread.holdsLock(object) || object.getClass().isArray(); }

    public static int bridgeMethod(int index) {
        List<Integer> squares = new AbstractList<>() {
            @Override public Integer get(int i) { return i * i; }
            @Override public int size() { return 9; }
        };
        return squares.get(index) + squares.indexOf(index);
    }

    public static double manyParameters(int a, long b, float c, double d, Object e, byte f, char g, long h, int i,
            double j, float k, double l, float m, double n, double o, float p, double q, String r, short s, boolean t) {
        Vm.disturb();
        return a + 2.0 * b + 3 * f + 5 * g + 7.0 * h + 11.0 * i + 13 * s + (t ? 17 : 0) + (e == null ? 19 : 0)
                + (r == null ? 23 : r.length()) + Double.hashCode(c) + 3.0 * Double.hashCode(d) + 5.0 * Double.hashCode(j)
                + 7.0 * Double.hashCode(k) + 11.0 * Double.hashCode(l) + 13.0 * Double.hashCode(m)
                + 17.0 * Double.hashCode(n) + 19.0 * Double.hashCode(o) + 23.0 * Double.hashCode(p) + 29.0 * Double.hashCode(q);
    }

    public static Object[] manyArguments(int a, double b) {
        Object fresh = new int[] {a};
        Object[] first = gather(a, b, fresh, a + 1L, (float) b, "x", a + 2, b + 3, (byte) a, b + 4, fresh, b + 5, b + 6,
                -1L, b + 7, b + 8, (float) b + 9, new long[] {a}, b + 10);
        return new Object[] {first, fresh, a, b};
    }

    @NotInlined static Object[] gather(int a, double b, Object c, long d, float e, Object f, int g, double h, byte i,
            double j, Object k, double l, double m, long n, double o, double p, float q, Object r, double s) {
        Vm.disturb();
        return new Object[] {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s};
    }

    /** Each argument has to move to its neighbour's register or stack slot. */
    public static long rotatedArguments(@Among({3, 0, 9}) int rounds, long seed) {
        return rotate(rounds, seed, 2, 3, 4, 5, 6, 7, 8);
    }

    @NotInlined static long rotate(int rounds, long a, long b, long c, long d, long e, long f, long g, long h) {
        return rounds == 0 ? a + 10 * (b + 10 * (c + 10 * (d + 10 * (e + 10 * (f + 10 * (g + 10 * h))))))
                : rotate(rounds - 1, b, c, d, e, f, g, h, a) + h;
    }

    public static Object[] resultsOfEveryType(long a) {
        return new Object[] {asBoolean(a), asByte(a) + 1, asShort(a) + 1, asChar(a) + 1, asInt(a) + 1L, asFloat(a), asDouble(a)};
    }

    @NotInlined static boolean asBoolean(long a) { Vm.disturb(); return a > 0; }
    @NotInlined static byte asByte(long a) { return (byte) a; }
    @NotInlined static short asShort(long a) { return (short) a; }
    @NotInlined static char asChar(long a) { return (char) a; }
    @NotInlined static int asInt(long a) { Vm.disturb(); return (int) a; }
    @NotInlined static float asFloat(long a) { Vm.disturb(); return a; }
    @NotInlined static double asDouble(long a) { Vm.disturb(); return a; }

    public static String callerIsSeen() {
        return whoCalls();
    }

    static String whoCalls() {
        return java.lang.invoke.MethodHandles.lookup().lookupClass().getName() + StackWalker.getInstance()
                .walk(frames -> frames.limit(2).map(frame -> frame.getMethodName() + frame.getByteCodeIndex()).toList());
    }
}
