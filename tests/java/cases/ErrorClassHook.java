// jdk 17 -XX:CompileCommand=quiet -XX:CompileCommand=inline,*::check
// compiles ErrorClassHook.sum
// A field that is never read has become private. The shim tries the link, so the VM loads the error's classes on a compiler thread, and an agent's transformer runs there. One that logs deadlocks with a thread that holds the log and needs the same class.
import harness.Agent;

public class ErrorClassHook {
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

    static void check(int i) { if (i < 0) seen = HookLibrary.level; }

    public static void main(String[] args) throws Exception {
        BrokenLink.defineWithPrivateField("HookLibrary");
        LoggingAgent.start(Agent.instrumentation, "");
        synchronized (LoggingAgent.LOG) {
            for (int round = 0; round < 30 && LoggingAgent.waiter == null; round++) {
                sum(10_000);
                Thread.sleep(50);
            }
            try { check(-1); } catch (LinkageError expected) { }
        }
        System.out.println("ok");
    }
}

class HookLibrary { protected static volatile Object level; }
