// jdk 17 -Xbatch
// refuses Unpaired.spin
// A monitorexit of the outer object succeeds, but the analysis drops the inner. So it takes a later one for safe, which fails, and leads to the loop with other monitors.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;

public class OsrSwappedExit {
    static final String TEXT = """
            class Unpaired 50
            method public static spin:(Ljava/lang/Object;Ljava/lang/Object;I)V
              aload_0 | monitorenter | aload_1 | monitorenter | aload_0 | monitorexit
              from: | aload_0 | monitorexit | to:
              loop: | iinc 2 -1 | iload_2 | ifgt loop
              return
              caught: | pop | goto loop
              catch from to caught
            """;

    public static void main(String[] args) throws Exception {
        var spin = MethodHandles.lookup().defineClass(harness.Assembler.assemble(TEXT)).getMethod("spin", Object.class, Object.class, int.class);
        Object lock = new Object();
        String thrown = "nothing";
        try {
            spin.invoke(null, new Object(), lock, 5_000_000);
        } catch (InvocationTargetException e) {
            thrown = e.getCause().getClass().getSimpleName();
        }
        if (Thread.holdsLock(lock) || !thrown.equals("IllegalMonitorStateException")) throw new AssertionError("threw " + thrown + ", still locked: " + Thread.holdsLock(lock));
        System.out.println("ok");
    }
}
