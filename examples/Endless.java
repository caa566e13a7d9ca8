import java.lang.invoke.MethodHandles;
import java.util.function.LongUnaryOperator;

/** Makes a new class hot every second, or as many as its argument says, so that a server always has work. */
public final class Endless {
    public static final class Collatz implements LongUnaryOperator {
        @Override public long applyAsLong(long n) {
            long steps = 0;
            for (; n != 1; steps++) {
                n = n % 2 == 0 ? n / 2 : 3 * n + 1;
            }
            return steps;
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] classFile = Endless.class.getResourceAsStream("Endless$Collatz.class").readAllBytes();
        while (true) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(classFile, true).lookupClass();
            LongUnaryOperator collatz = (LongUnaryOperator) copy.getConstructor().newInstance();
            long steps = 0;
            for (long n = 1; n <= 100_000; n++) {
                steps += collatz.applyAsLong(n);
            }
            System.out.println(steps + " steps");
            Thread.sleep(1000L * (args.length > 0 ? Integer.parseInt(args[0]) : 1));
        }
    }
}
