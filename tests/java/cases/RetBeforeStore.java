// jdk 17 -Xbatch -XX:-TieredCompilation
// refuses OldCode.leave
// An inner subroutine throws before it stores its return address in the local that has the outer one's. The handler's ret is taken to leave the inner, so the trap has the live locals of the wrong place.
import java.lang.invoke.MethodHandles;

public class RetBeforeStore {
    static final String TEXT = """
            class OldCode 49
            method public static leave:(Ljava/lang/String;I)I
              locals 3
              jsr outer | aload_0 | invokevirtual java/lang/String.length:()I | ireturn
              outer: | astore_2 | jsr inner | iconst_m1 | ireturn
              inner: | iconst_1 | iload_1 | idiv | end: | pop | astore_2 | ret 2
              handler: | pop | ret 2
              catch inner end handler
            """;

    public static void main(String[] args) throws Exception {
        var leave = MethodHandles.lookup().defineClass(harness.Assembler.assemble(TEXT)).getMethod("leave", String.class, int.class);
        for (int i = 0; i < 30_000; i++) {
            if ((int) leave.invoke(null, "four", 0) != 4) throw new AssertionError("turn " + i);
        }
        System.out.println("ok");
    }
}
