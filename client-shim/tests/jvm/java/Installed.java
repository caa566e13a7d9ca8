/** The test's code for {@code hot} calls the interpreter with other arguments. */
public class Installed {
    static class Base {
        byte small;
        long large;
    }

    static class Derived extends Base {
        Object reference;
        double real;
        int filler;

        @Override
        public String toString() {
            return small + " " + large + " " + reference + " " + real + " " + filler;
        }
    }

    static class Late extends Derived {}

    static Object hot(Object object, long number, float real) {
        return object != null ? describe(object, number, real) : new Derived() == object ? "never" : "constant";
    }

    static String describe(Object object, long number, float real) {
        return object + " " + number + " " + real;
    }

    public static void main(String[] arguments) throws Exception {
        Steps.run(
                () -> hot(null, 1, 2),
                () -> hot("argument", -5_000_000_000L, 1.5f),
                () -> Class.forName("Installed$Late"));
    }
}
