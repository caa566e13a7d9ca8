import java.util.Random;

/** Searches for an interface, at sites that see twelve classes with one to seven interfaces each. */
public final class Interfaces {
    interface Shape { int area(); }
    interface Mark0 {}
    interface Mark1 {}
    interface Mark2 {}
    interface Mark3 {}

    static final class Shape0 implements Shape {
        public int area() { return 1; }
    }
    static final class Shape1 implements Cloneable, Mark0, Shape {
        public int area() { return 2; }
    }
    static final class Shape2 implements Cloneable, java.io.Serializable, Mark1, Shape {
        public int area() { return 3; }
    }
    static final class Shape3 implements Cloneable, java.io.Serializable, java.util.RandomAccess, Mark0, Mark1, Shape {
        public int area() { return 4; }
    }
    static final class Shape4 implements Mark2, Shape {
        public int area() { return 5; }
    }
    static final class Shape5 implements Cloneable, Mark0, Mark2, Shape {
        public int area() { return 6; }
    }
    static final class Shape6 implements Cloneable, java.io.Serializable, Mark1, Mark2, Shape {
        public int area() { return 7; }
    }
    static final class Shape7 implements Cloneable, java.io.Serializable, java.util.RandomAccess, Mark0, Mark1, Mark2, Shape {
        public int area() { return 8; }
    }
    static final class Shape8 implements Mark3, Shape {
        public int area() { return 9; }
    }
    static final class Shape9 implements Cloneable, Mark0, Mark3, Shape {
        public int area() { return 10; }
    }
    static final class Shape10 implements Cloneable, java.io.Serializable, Mark1, Mark3, Shape {
        public int area() { return 11; }
    }
    static final class Shape11 implements Cloneable, java.io.Serializable, java.util.RandomAccess, Mark0, Mark1, Mark3, Shape {
        public int area() { return 12; }
    }

    private static final Shape[] KINDS = {
        new Shape0(), new Shape1(), new Shape2(), new Shape3(), new Shape4(), new Shape5(),
        new Shape6(), new Shape7(), new Shape8(), new Shape9(), new Shape10(), new Shape11(),
    };
    private static final Shape[] IN_TURN = new Shape[20_000];
    private static final Shape[] AT_RANDOM = new Shape[20_000];

    static {
        Random random = new Random(1);
        java.util.Arrays.setAll(IN_TURN, i -> KINDS[i % KINDS.length]);
        java.util.Arrays.setAll(AT_RANDOM, i -> KINDS[random.nextInt(KINDS.length)]);
    }

    private static long call(Shape[] shapes) {
        long sum = 0;
        for (Shape shape : shapes) sum += shape.area();
        return sum;
    }

    private static long test(Object[] objects) {
        long count = 0;
        for (Object object : objects) {
            if (object instanceof Mark1) count++;
            if (object instanceof Mark2) count += 2;
        }
        return count;
    }

    public static long callInTurn() { return call(IN_TURN); }
    public static long callAtRandom() { return call(AT_RANDOM); }
    public static long testInTurn() { return test(IN_TURN); }
    public static long testAtRandom() { return test(AT_RANDOM); }
}
