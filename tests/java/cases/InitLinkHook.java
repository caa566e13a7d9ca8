// jdk 17 -XX:CompileCommand=quiet -XX:CompileCommand=inline,*::check
// compiles InitLinkHook.sum
// As ErrorClassHook, but the field's class is still being initialised. Then the shim tries the link in spite of the agent, and the classes that hand the error over are loaded on a compiler thread.
import harness.Agent;

public class InitLinkHook {
    static Object seen;

    static int sum(int n) {
        int sum = 0;
        check(n);
        for (int i = 0; i < n; i++) {
            sum += i * i % 7;
            if (i % 4000 == 0) check(i);
        }
        return sum;
    }

    static void check(int i) { if (i < 0) seen = InitLibrary.level; }

    public static void main(String[] args) throws Exception {
        BrokenLink.defineWithPrivateField("InitLibrary");
        System.out.println("ok");
    }

    static void work() throws Exception {
        LoggingAgent.start(Agent.instrumentation, "java/util/");
        synchronized (LoggingAgent.LOG) {
            for (int round = 0; round < 30 && LoggingAgent.waiter == null; round++) {
                sum(10_000);
                Thread.sleep(50);
            }
            String awaited = LoggingAgent.awaited;
            if (awaited != null) Class.forName(awaited.replace('/', '.'), false, null); // the program happens to need it too
        }
    }
}

class InitLibrary {
    protected static volatile Object level;

    static { try { InitLinkHook.work(); } catch (Exception e) { throw new AssertionError(e); } }
}
