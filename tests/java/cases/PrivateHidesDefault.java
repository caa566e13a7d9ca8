// jdk 17 -Xbatch
// compiles PrivateHidesDefault.call
// A virtual call of a default method is bound as if it were an interface call. Below a class with a private namesake, that finds a default method which the receiver's interface overrides.
import java.lang.invoke.MethodHandles;

public class PrivateHidesDefault {
    public interface General { default int m() { return 1; } }
    public interface Special extends General { default int m() { return 2; } }
    public static class Top implements General {}
    public static class Second extends Top implements Special {}
    public static class Third extends Top implements Special {}

    /** As if compiled before the interfaces had m. */
    static final String MIDDLE = """
            class Middle 50 PrivateHidesDefault$Top PrivateHidesDefault$Special
            method public <init>:()V
              aload_0 | invokespecial PrivateHidesDefault$Top.<init>:()V | return
            method private m:()I
              iconst_3 | ireturn
            """;
    static final String BOTTOM = """
            class Bottom 50 Middle
            method public <init>:()V
              aload_0 | invokespecial Middle.<init>:()V | return
            """;

    static int call(Top top) { return top.m(); }

    public static void main(String[] args) throws Exception {
        MethodHandles.lookup().defineClass(harness.Assembler.assemble(MIDDLE));
        Top bottom = (Top) MethodHandles.lookup().defineClass(harness.Assembler.assemble(BOTTOM)).getConstructor().newInstance();
        // With one or two receivers C2 makes the same mistake.
        Top[] receivers = { bottom, new Second(), new Third() };
        for (int i = 0; i < 30_000; i++) {
            int result = call(receivers[i % 3]);
            if (result != 2) throw new AssertionError("call " + i + " returned " + result);
        }
        System.out.println("ok");
    }
}
