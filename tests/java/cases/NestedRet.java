// jdk 17 -Xbatch -XX:-TieredCompilation -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,OldCode::leave
// compiles OldCode.leave
// A ret leaves two subroutines, and the outer does not start with its astore. The trap has the live locals of the wrong place.
import java.lang.invoke.MethodHandles;

public class NestedRet {
    static final String TEXT = """
            class OldCode 50
            method public static leave:(Ljava/lang/String;)I
              jsr outer | aload_0 | invokevirtual java/lang/String.length:()I | ireturn
              outer: | nop | astore_1 | jsr inner | iconst_m1 | ireturn
              inner: | astore_2 | ret 1
            """;

    public static void main(String[] args) throws Exception {
        var leave = MethodHandles.lookup().defineClass(harness.Assembler.assemble(TEXT)).getMethod("leave", String.class);
        for (int i = 0; i < 30_000; i++) {
            if ((int) leave.invoke(null, "four") != 4) throw new AssertionError("turn " + i);
        }
        System.out.println("ok");
    }
}
