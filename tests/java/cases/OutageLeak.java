// jdk 21 -Xbatch -XX:MaxMetaspaceSize=16m -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,java.math.BigDecimal::compareTo
// no server
// An agent redefines a class again and again. Its old versions must be freed.
import harness.Agent;
import java.lang.instrument.*;
import java.math.BigDecimal;

public class OutageLeak {
    public static void main(String[] args) throws Exception {
        var definition = new ClassDefinition(BigDecimal.class, Agent.classFileOf(BigDecimal.class));
        int round = 0;
        try {
            for (long sum = 0; round < 200; round++) {
                Agent.instrumentation.redefineClasses(definition);
                for (int i = 0; i < 20_000; i++) sum += BigDecimal.TEN.compareTo(BigDecimal.ONE);
                if (round % 4 == 0) System.gc();
            }
        } catch (OutOfMemoryError e) {
            System.out.println("WRONG: Metaspace is full after this many redefinitions:");
            System.out.println(round);
            System.exit(1);
        }
        System.out.println("ok");
    }
}
