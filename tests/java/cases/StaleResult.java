// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,StaleResult*::*
// compiles StaleResult$Node.make
// For a class that is still initialising, the VM's slow allocation leaves the thread's result alone. The stub takes what C1 left there, an exception, for the new object.
public class StaleResult {
    static void raise(boolean really) {
        if (really) throw new IllegalStateException("caught long ago");
    }

    static int attempt(boolean really) {
        try {
            raise(really);
            return 0;
        } catch (IllegalStateException e) {
            return 1;
        }
    }

    static class Node {
        static Object last;

        static Object make() {
            return new Node();
        }

        static void fill(int count) {
            for (int i = 0; i < count; i++) {
                last = make();
                if (last.getClass() != Node.class) throw new AssertionError("new Node() gave " + last);
            }
        }

        static {
            fill(200_000);
            // Often enough for C1 only.
            for (int i = 0; i < 1000; i++) attempt(false);
            attempt(true);
            fill(2_000_000);
        }
    }

    public static void main(String[] args) {
        new Node();
        System.out.println("ok");
    }
}
