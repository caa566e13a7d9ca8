package scenarios;

/** Hot loops with values on the operand stack, which the interpreter cannot hand over to compiled code. */
public final class StackedLoops {
    static final int TURNS = 300_000;

    public static void main(String[] args) {
        System.out.println(overALong(3) + " " + overAReference(3));
    }

    static long overALong(int seed) {
        return 1_000_000_000_000L * seed + switch (seed) {
            default -> {
                int odd = 0;
                for (int i = 0; i < TURNS; i++) odd += i & 1;
                yield odd;
            }
        };
    }

    static String overAReference(int seed) {
        return new StringBuilder("sum=").append(switch (seed) {
            default -> {
                int sum = 0;
                for (int i = 0; i < TURNS; i++) sum += seed;
                yield sum;
            }
        }).toString();
    }
}
