package programs;

import harness.Among;
import harness.Code;
import harness.NotInlined;

/** One check for each pass, whose code shows that the pass has done its work. */
public final class Passes {
    static final class Point {
        final int x, y;

        Point(int x, int y) { this.x = x; this.y = y; }
    }

    static final class Holder {
        final Object content;

        Holder(Object content) { this.content = content; }
    }

    interface Shape { int sides(); }
    static final class Triangle implements Shape, Cloneable { public int sides() { return 3; } }
    static final class Square implements Shape { public int sides() { return 4; } }
    static final class Pentagon implements Shape { public int sides() { return 5; } }
    static final class Hexagon implements Shape { public int sides() { return 6; } }
    static final class Heptagon implements Shape { public int sides() { return 7; } }

    static Shape[] shapes = {new Triangle(), new Square(), new Pentagon(), new Hexagon(), new Heptagon()};
    static Object[] things = {shapes[0], shapes[1], shapes[2], "text", 1};
    static int[] numbers = java.util.stream.IntStream.range(0, 64).map(i -> i * 7919).toArray();
    static Point origin = new Point(1, 2);
    static Object kept, alsoKept;

    static int twice(int x) { return 2 * x; }

    @NotInlined static int opaque(int x) { return x + 1; }

    @Code(pass = "rotate", has = "VectorLoad(")
    public static int testAtTheBottom(@Among({64, 40}) int count) {
        int[] array = numbers;
        int i = 0, sum = 0;
        do sum += array[i]; while (++i < count);
        return sum;
    }

    @Code(pass = "inline", lacks = "Call(")
    public static int smallCallee(@Among({3, -4}) int x) { return twice(x) + 1; }

    @Code(pass = "intrinsics", has = "ReverseBytes")
    public static int reversedBytes(@Among({3, -4}) int x) { return Integer.reverseBytes(x); }

    @Code(pass = "speculate", lacks = "Binary(Mul)")
    public static int branchNeverTaken(@Among({3, 4}) int x) { return x < 0 ? x * x : x; }

    @Code(pass = "itable", has = "InterfaceMethods", until = 17)
    public static int manyReceivers(@Among({0, 1, 2, 3, 4}) int which) { return shapes[which].sides(); }

    @Code(pass = "rebuild", has = "Return 42")
    public static int constantOnceReplaced(@Among({3, -4}) int x) {
        Point point = x > 0 ? new Point(6, x) : new Point(6, -x);
        opaque(point.y);
        return point.x * 7;
    }

    @Code(pass = "hoist", lacks = "RangeCheck")
    public static int rangeCheckInALoop(@Among({64, 40}) int count) {
        int[] array = numbers;
        int h = 0;
        for (int i = 0; i < count; i++) h = h * 3 ^ array[i];
        return h;
    }

    @Code(pass = "thread", lacks = "Equal)")
    public static int testOfAChoice(@Among({3, -4}) int x) {
        int sum = 0;
        for (int i = -2; i < 2; i++) {
            Object chosen = x * i > 0 ? "positive" : null;
            if (chosen != null) sum += opaque(i);
        }
        return sum;
    }

    @Code(pass = "escape", lacks = "New")
    public static int objectAcrossACall(@Among({3, -4}) int x) {
        Point point = new Point(x, 2);
        return opaque(x) + point.x * point.y;
    }

    @Code(pass = "merges", lacks = "New")
    public static int objectRoundALoop(@Among({20, 9}) int count) {
        Point point = new Point(0, 1);
        for (int i = 0; i < count; i++) point = new Point(point.y, point.x + i);
        return point.x;
    }

    @Code(pass = "sink", has = "Virtual")
    public static int objectThatSeldomEscapes(@Among({300, 200}) int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            Point point = new Point(i, sum);
            sum += opaque(i);
            if (i == 150) kept = point;
        }
        return sum;
    }

    @Code(pass = "idle-loops", lacks = "Phi")
    public static int loopThatOnlyCounts(@Among({20, 9}) int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += 3;
        return sum;
    }

    @Code(pass = "unswitch", has = "Binary(Xor)", times = 2)
    public static int invariantBranch(@Among({40, 30}) int count, boolean flag) {
        int h = 0;
        for (int i = 0; i < count; i++) {
            h ^= i;
            kept = new Point(h, i);
            if (flag) alsoKept = kept;
        }
        return h;
    }

    @Code(pass = "peel", has = "NewArray", times = 2)
    public static int invariantGuard(@Among({40, 30}) int count, @Among({2, 3}) int length) {
        for (int i = 0; i < count; i++) kept = new int[length];
        return count;
    }

    @Code(pass = "selects", has = "Select(")
    public static int unpredictableBranch(@Among({3, -4}) int x) { return (x < 0 ? x + 1 : 5) * 3; }

    @Code(pass = "vectorize", has = "Reduce(Add)")
    public static int sumOfElements(@Among({64, 40}) int count) {
        int[] array = numbers;
        int sum = 0;
        for (int i = 0; i < count; i++) sum += array[i];
        return sum;
    }

    /** Eight in the unrolled loop, and one in that for the rest. */
    @Code(pass = "unroll", has = "Binary(Xor)", times = 9)
    public static int smallLoop(@Among({64, 40}) int count) {
        int h = 0;
        for (int i = 0; i < count; i++) h = h * 3 ^ i;
        return h;
    }

    @Code(pass = "short-loops", lacks = "Poll @")
    public static int fewIterations(@Among({5, 4}) int count) {
        int h = 0;
        for (int i = 0; i < count; i++) h = h * 3 ^ i;
        return h;
    }

    @Code(pass = "coarsen", has = "Lock(", times = 1)
    public static int lockedTwice(@Among({3, -4}) int x) {
        Point point = origin;
        synchronized (point) { x += point.x; }
        synchronized (point) { return x * point.y; }
    }

    @Code(pass = "initialize", lacks = "CardTable")
    public static boolean firstStore(@Among({0, 1}) int which) { return isEmpty(new Holder(things[which])); }

    @NotInlined static boolean isEmpty(Holder holder) { return holder.content == null; }

    @Code(pass = "keep-compressed", has = "Narrow")
    public static boolean comparedReferences(@Among({0, 1, 3}) int which) { return things[which] == shapes[0]; }

    @Code(pass = "fuse-loads", has = "BinaryWithLoad(Add")
    public static int addedElement(@Among({3, 4}) int x) { return x + numbers[x]; }

    @Code(pass = "implicit-nulls", has = "null goes to")
    public static int fieldOfAnObject(@Among({3, -4}) int x) { return origin.x + x; }

    /** Two unrolled steps, and the loop. */
    @Code(pass = "sized-searches", has = "jb ", times = 3, until = 21)
    public static boolean interfaceTest(@Among({0, 1, 2, 3, 4}) int which) { return things[which] instanceof Shape; }
}
