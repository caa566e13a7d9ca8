// jdk 17 -Xbatch --add-opens=java.base/java.lang=ALL-UNNAMED -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0
// compiles OsrDropsLocals.work
// With a debugger, locals keep their values though nothing reads them again. An OSR entry drops them, `this` included.
import java.lang.reflect.Method;
import java.util.*;

public class OsrDropsLocals {
    static long sum;

    void work(String name) throws Exception {
        for (int i = 0; i < 1_000_000; i++) {
            sum += i;
            if (i % 1000 == 0) look(i);
        }
    }

    /** Reads the frame as a debugger does, but without a second process. */
    static void look(int turn) throws Exception {
        Class<?> live = Class.forName("java.lang.LiveStackFrame");
        Method walker = live.getDeclaredMethod("getStackWalker"), getLocals = live.getDeclaredMethod("getLocals");
        walker.setAccessible(true);
        getLocals.setAccessible(true);
        Object frame = ((StackWalker) walker.invoke(null)).walk(all -> all.filter(it -> it.getMethodName().equals("work")).findFirst().get());
        Object[] locals = (Object[]) getLocals.invoke(frame);
        if (turn > 500_000 && !(locals[0] instanceof OsrDropsLocals && "kept".equals(locals[1]))) {
            throw new AssertionError("turn " + turn + ": this = " + locals[0] + ", name = " + locals[1]);
        }
    }

    public static void main(String[] args) throws Exception {
        new OsrDropsLocals().work("kept");
        System.out.println("ok");
    }
}
