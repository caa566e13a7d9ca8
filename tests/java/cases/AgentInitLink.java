// jdk 21 -Xbatch -Xlog:deoptimization=debug:file=traps.log::filecount=0 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,AgentInitLink$Worker::next
// compiles AgentInitLink$Worker.next
// With a Java agent a field links only once the interpreter has marked it as resolved. It never marks a static of a class that is being initialised, so every call traps.
import harness.Agent;

public class AgentInitLink {
    private static int counter;

    static class Worker {
        static int next() { return counter++; }
    }

    static {
        Runnable calls = new Runnable() {
            public void run() { for (int i = 0; i < 50_000; i++) Worker.next(); }
        };
        harness.Traps.requireAnEnd(calls);
    }

    public static void main(String[] args) {
        System.out.println("ok");
    }
}
