// jdk 21 -Xbatch
// compiles OldCode.count
// A method ends with the jsr of a subroutine that never returns. The parser looks for the instruction after it, and panics.
import java.lang.invoke.MethodHandles;

public class JsrLast {
    static final String TEXT = """
            class OldCode 50
            method public static count:(I)I
              goto again
              subroutine: | astore_1 | iinc 0 255 | iload_0 | ifgt again | iload_0 | ireturn
              again: | jsr subroutine
            """;

    public static void main(String[] args) throws Exception {
        var count = MethodHandles.lookup().defineClass(harness.Assembler.assemble(TEXT)).getMethod("count", int.class);
        for (int i = 0; i < 30_000; i++) {
            if ((int) count.invoke(null, 3) != 0) throw new AssertionError("turn " + i);
        }
        System.out.println("ok");
    }
}
