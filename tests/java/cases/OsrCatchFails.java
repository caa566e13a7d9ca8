// jdk 17 -Xbatch
// refuses Denied.spin
// A catch type that cannot be linked sends its error to the handlers of the handler. The analysis lacks that edge, so the OSR entry drops the monitor that is held on it.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;

public class OsrCatchFails {
    static final String TEXT = """
            class Denied 49
            method public static spin:(Ljava/lang/Object;ILjava/lang/Throwable;)V
              iload_1 | ifeq loop
              aload_0 | monitorenter
              from: | aload_2 | athrow
              first: | pop | end: | aload_2 | athrow
              second: | pop
              loop: | iinc 1 -1 | iload_1 | ifgt loop
              aload_2 | athrow
              catch from first first java/util/IllegalFormatArgumentIndexException
              catch first end second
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
