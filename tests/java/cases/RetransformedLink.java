// jdk 21 -Xbatch -Xlog:deoptimization=debug:file=traps.log::filecount=0 -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,RetransformedLink::root
// compiles RetransformedLink.root
// Each redefinition unlinks a callee's pool, but its caller's lost bets go by name and stay lost, so after a few the code traps for ever.
import harness.Agent;
import java.util.function.IntUnaryOperator;

public class RetransformedLink {
    static class Callee {
        static int f(int x) { return x >= 0 ? x : ((IntUnaryOperator) Math::abs).applyAsInt(x); }
    }
    static int root(int x) { return Callee.f(x); }
    static void call(int x) {
        for (int i = 0; i < 50_000; i++) root(x);
    }

    public static void main(String[] args) throws Exception {
        for (int generation = 1; generation <= 8; generation++) {
            Agent.redefine(Callee.class, Agent.classFileOf(Callee.class));
            call(1);
            harness.Traps.requireAnEnd(() -> call(-1));
        }
        System.out.println("ok");
    }
}
