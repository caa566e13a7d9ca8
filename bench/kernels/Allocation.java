import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;

/** Short-lived objects, some of which need not exist. */
public final class Allocation {
    private static final int COUNT = 20_000;
    private static final List<Integer> NUMBERS = new ArrayList<>();
    private static Object kept;

    static {
        for (int i = 0; i < COUNT; i++) NUMBERS.add(i);
    }

    record Point(double x, double y) {
        Point plus(Point other) { return new Point(x + other.x, y + other.y); }
    }

    record Tree(Tree left, Tree right) {
        static Tree of(int depth) { return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1)); }
        int size() { return left == null ? 1 : 1 + left.size() + right.size(); }
    }

    public static long temporaries() {
        double sum = 0;
        for (int i = 0; i < COUNT; i++) sum += new Point(i, 1).plus(new Point(2, i)).x();
        return (long) sum;
    }

    public static long carriedAroundALoop() {
        Point sum = new Point(0, 0);
        for (int i = 0; i < COUNT; i++) sum = sum.plus(new Point(i, 1));
        return (long) (sum.x() + sum.y());
    }

    public static long escapingSeldom() {
        double sum = 0;
        for (int i = 0; i < COUNT; i++) {
            Point point = new Point(i, 2);
            sum += point.x() * point.y();
            if (i % 64 == 0) kept = point;
        }
        return (long) sum;
    }

    public static long boxes() {
        BinaryOperator<Integer> add = Integer::sum;
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum += add.apply(i, 3 * i);
        return sum;
    }

    public static long optionals() {
        long sum = 0;
        for (Integer number : NUMBERS) sum += Optional.of(number).filter(n -> n % 3 != 0).map(n -> n * 2).orElse(1);
        return sum;
    }

    public static long iterator() {
        long sum = 0;
        for (int number : NUMBERS) sum += number;
        return sum;
    }

    public static long trees() { return Tree.of(13).size(); }

    public static long growingList() {
        List<Object> list = new ArrayList<>();
        for (int i = 0; i < COUNT; i++) list.add(NUMBERS);
        return list.size();
    }
}
