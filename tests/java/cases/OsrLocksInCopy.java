// jdk 17 -Xbatch
// refuses Left.spin
// A subroutine takes a monitor and leaves by a goto to a loop. Only the loop's copy outside subroutines is checked, so the OSR entry drops that monitor, and it stays locked.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;

public class OsrLocksInCopy {
    static final String TEXT = """
            class Left 49
            method public static spin:(Ljava/lang/Object;ILjava/lang/Throwable;)V
              locals 4
              iload_1 | ifeq loop
              jsr sub
              loop: | iinc 1 -1 | iload_1 | ifgt loop
              aload_2 | athrow
              sub: | astore_3 | aload_0 | monitorenter | goto loop
            """;

    public static void main(String[] args) throws Exception {
        var spin = MethodHandles.lookup().defineClass(harness.Assembler.assemble(TEXT)).getMethod("spin", Object.class, int.class, Throwable.class);
        Object lock = new Object();
        String thrown = "nothing";
        try {
            spin.invoke(null, lock, 5_000_000, new Error());
        } catch (InvocationTargetException e) {
            thrown = e.getCause().getClass().getSimpleName();
        }
        if (Thread.holdsLock(lock) || !thrown.equals("IllegalMonitorStateException")) throw new AssertionError("threw " + thrown + ", still locked: " + Thread.holdsLock(lock));
        System.out.println("ok");
    }
}
