// jdk 17 -Xbatch
// refuses Unpaired.spin
// An OSR entry at bytecode 0 is taken for a call, so its monitors are not checked. The code drops one that the interpreter hands over, and it stays locked.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;

public class OsrLocksAtZero {
    static final String TEXT = """
            class Unpaired 50
            method public static spin:(Ljava/lang/Object;Ljava/lang/Object;I)V
              loop: | aload_1 | ifnull count
              aload_0 | monitorenter
              from: | aload_1 | monitorexit | to:
              once: | aconst_null | astore_1
              count: | iinc 2 -1 | iload_2 | ifgt loop
              return
              caught: | pop | goto once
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
