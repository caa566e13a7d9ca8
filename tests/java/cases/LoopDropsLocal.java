// jdk 17 -Xbatch --add-opens=java.base/java.lang=ALL-UNNAMED -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0
// compiles LoopDropsLocal.work
// With a debugger, a local keeps its value though nothing reads it again. A loop that assigns it drops it at its header.
import java.lang.reflect.Method;
import java.util.*;

public class LoopDropsLocal {
    static void work(boolean looks) throws Exception {
        String previous = "kept";
        for (int i = 0; i < 3; i++) {
            look(looks);
            previous = "kept";
        }
    }

    /** Reads the frame as a debugger does, but without a second process. */
    static void look(boolean looks) throws Exception {
        if (!looks) return;
        Class<?> live = Class.forName("java.lang.LiveStackFrame");
        Method walker = live.getDeclaredMethod("getStackWalker"), getLocals = live.getDeclaredMethod("getLocals");
        walker.setAccessible(true);
        getLocals.setAccessible(true);
        Object frame = ((StackWalker) walker.invoke(null)).walk(all -> all.filter(it -> it.getMethodName().equals("work")).findFirst().get());
        Object[] locals = (Object[]) getLocals.invoke(frame);
        if (!"kept".equals(locals[1])) {
            throw new AssertionError("previous = " + locals[1]);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 30_000; i++) work(i % 1000 == 0);
        System.out.println("ok");
    }
}
