package scenarios;

import jdk.internal.misc.Unsafe;

/** Does what no compiler expects: it puts a 2 into a boolean. */
public final class Deceived {
    boolean flag;

    static int read(Deceived it) { return Boolean.compare(it.flag, false); }

    public static void main(String[] args) {
        Deceived it = new Deceived();
        for (int i = 0; i < 20_000; i++) read(it);
        Unsafe.getUnsafe().putByte(it, Unsafe.getUnsafe().objectFieldOffset(Deceived.class, "flag"), (byte) 2);
        System.out.println(read(it));
    }
}
