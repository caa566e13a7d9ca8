// jdk 17 -Xbatch
// refuses Unpaired.spin
// A monitorexit that fails takes the interpreter to a loop with other monitors than the analysis found. The OSR entry reads a lock that is not in its buffer.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;

public class OsrOtherLocks {
    static final String TEXT = """
            class Unpaired 50
            method public static spin:(Ljava/lang/Object;Ljava/lang/Object;I)V
              aload_0 | monitorenter
              from: | aload_1 | monitorexit | to:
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
            spin.invoke(null, lock, new Object(), 5_000_000);
        } catch (InvocationTargetException e) {
            thrown = e.getCause().getClass().getSimpleName();
        }
        if (Thread.holdsLock(lock) || !thrown.equals("IllegalMonitorStateException")) throw new AssertionError("threw " + thrown + ", still locked: " + Thread.holdsLock(lock));
        System.out.println("ok");
    }
}
