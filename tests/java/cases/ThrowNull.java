// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,ThrowNull::raise
// compiles ThrowNull.raise
// Code is deoptimised while it makes the exception for `throw null`. The VM would resume it with any value for the exception.
import java.lang.invoke.*;

public class ThrowNull {
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle VERSION = SITE.dynamicInvoker();
    static volatile boolean done;
    static int sum;

    static void raise(RuntimeException exception) throws Throwable {
        sum += (int) VERSION.invokeExact();
        throw exception;
    }

    public static void main(String[] args) throws Throwable {
        Thread invalidator = new Thread(() -> {
            for (int version = 1; version < 150; version++) {
                java.util.concurrent.locks.LockSupport.parkNanos(25_000_000);
                SITE.setTarget(MethodHandles.constant(int.class, version));
            }
            done = true;
        });
        invalidator.start();
        while (!done) {
            try {
                raise(null);
            } catch (NullPointerException expected) {
                continue;
            }
            throw new AssertionError("nothing was thrown");
        }
        System.out.println("ok");
    }
}
