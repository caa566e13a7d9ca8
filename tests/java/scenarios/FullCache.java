package scenarios;

import harness.Vm;

/** The code cache fills up between a request and its code. The test holds the server back until then. */
public final class FullCache {
    static long mix(long sum, int value) {
        return Busy.mix(sum, value);
    }

    public static void main(String[] args) throws Throwable {
        mix(1, 2);
        while (!Vm.hasServerCode(Busy.class, "mix")) {
            Vm.requestCode(Busy.class, "mix");
            Thread.sleep(50);
        }
        System.out.println("connected");
        System.in.read();
        Vm.requestCode(FullCache.class, "mix");
        Thread.sleep(300);
        Vm.whileCodeCacheIsFull(() -> {
            System.out.println("full");
            System.in.read();
            // Linking a string concatenation would need room too.
            System.out.println(mix(1, 2));
        });
        System.out.println(Busy.round());
    }
}
