// jdk 21 -Xbatch
// compiles FillerClass.isFiller
// The VM's filler array has the name of an array of objects but the layout of an int[]. The shim follows its element class, which is none.
import java.util.Arrays;

public class FillerClass {
    static final Class<?> FILLER = Arrays.stream(harness.Agent.instrumentation.getAllLoadedClasses())
            .filter(it -> it.isArray() && it.getName().contains("Filler")).findAny().orElseThrow();

    static boolean isFiller(Object object) {
        return object.getClass() == FILLER;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 30_000; i++) if (isFiller(args)) throw new AssertionError();
        System.out.println("ok");
    }
}
