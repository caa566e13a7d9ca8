// jdk 17 -Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,HiddenImplementer::call
// compiles HiddenImplementer.call
// An interface call that selects a package-private method must throw IllegalAccessError, also once it is bound by the hierarchy.
import java.lang.invoke.MethodHandles;

public class HiddenImplementer {
    public interface Face {
        int work();
    }

    public abstract static class Base implements Face {
        public abstract int work();
    }

    /** Loaded with `worx` renamed to `work`, as if it had been compiled against a Base without `work`. */
    public static class Old extends Base {
        public int work() {
            return 2;
        }

        int worx() {
            return 1;
        }
    }

    public static class Older extends Old {}

    static int call(Face face) {
        try {
            return face.work();
        } catch (IllegalAccessError e) {
            return -1;
        }
    }

    public static void main(String[] args) throws Exception {
        String text = new String(HiddenImplementer.class.getResourceAsStream("HiddenImplementer$Old.class").readAllBytes(), "ISO-8859-1");
        text = text.replace("work", "wory").replace("worx", "work");
        Face face = (Face) MethodHandles.lookup().defineClass(text.getBytes("ISO-8859-1")).getConstructor().newInstance();
        // Two classes, so that the profile alone does not decide.
        Face other = (Face) Class.forName("HiddenImplementer$Older").getConstructor().newInstance();
        for (int i = 0; i < 30_000; i++) {
            if (call(i % 2 == 0 ? face : other) != -1) throw new AssertionError("turn " + i + ": no IllegalAccessError");
        }
        System.out.println("ok");
    }
}
