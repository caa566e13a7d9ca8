package scenarios;

import harness.Vm;
import trusted.Annotated;

/** Calls, through a subclass, methods whose annotations HotSpot honours. The server's log shows what it inlined. */
public final class Annotations {
    static final class Derived extends Annotated {}

    static int plain(Derived receiver) { return receiver.tiny(); }
    static int forbidden(Derived receiver) { return receiver.tinyButForbidden(); }
    static long large(Derived receiver) { return receiver.large(1); }
    static long forced(Derived receiver) { return receiver.largeButForced(1); }

    public static void main(String[] args) throws Throwable {
        Derived receiver = new Derived();
        Vm.optimise(Annotations.class, "plain", () -> plain(receiver));
        Vm.optimise(Annotations.class, "forbidden", () -> forbidden(receiver));
        Vm.optimise(Annotations.class, "large", () -> large(receiver));
        Vm.optimise(Annotations.class, "forced", () -> forced(receiver));
    }
}
