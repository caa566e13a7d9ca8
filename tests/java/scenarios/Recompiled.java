package scenarios;

import harness.Vm;
import java.util.function.IntSupplier;

/** Has a method that needs every kind of fact compiled twice. The second time the shim attaches only profiles. */
public final class Recompiled {
    static class Open {
        int value() { return 1; }
    }

    interface Lonely {
        int value();
    }

    static class Only implements Lonely {
        @Override public int value() { return 2; }
    }

    record Pair(int left, int right) implements IntSupplier {
        @Override public int getAsInt() { return left + right; }
    }

    static final int[] CONSTANT = {1, 2, 3};
    static final Lonely[] LONELY = {new Only() {}, new Only() {}, new Only() {}, new Only() {}};
    static int counter;

    static synchronized int everything(Object open, IntSupplier supplier) {
        Pair virtual = new Pair(counter++, CONSTANT.length);
        Vm.disturb();
        return virtual.left() + ((Open) open).value() + supplier.getAsInt() + LONELY[counter & 3].value();
    }

    public static void main(String[] args) throws Throwable {
        Open open = new Open();
        Vm.optimise(Recompiled.class, "everything", () -> everything(open, new Pair(1, 2)));
        Vm.discardCode(Recompiled.class, "everything");
        Vm.requestCode(Recompiled.class, "everything");
    }
}
