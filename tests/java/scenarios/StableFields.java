package scenarios;

import harness.Vm;
import jdk.internal.vm.annotation.Stable;

/** Breaks the promise of {@code @Stable}, to show which values the code holds as constants. */
public final class StableFields {
    static final StableFields INSTANCE = new StableFields();
    @Stable static int number = 1;
    @Stable static int unset;
    @Stable static int[] elements = {1, 0};
    @Stable static Object notDeclaredAsArray = new int[] {1};
    @Stable int field = 1;
    int ordinary = 1;

    static String read() {
        return number + " " + INSTANCE.field + " " + elements[0] + ", "
                + unset + " " + elements[1] + " " + ((int[]) notDeclaredAsArray)[0] + " " + INSTANCE.ordinary;
    }

    public static void main(String[] args) throws Throwable {
        Vm.optimise(StableFields.class, "read", StableFields::read);
        number = INSTANCE.field = elements[0] = 2;
        unset = elements[1] = ((int[]) notDeclaredAsArray)[0] = INSTANCE.ordinary = 2;
        System.out.println(read());
    }
}
