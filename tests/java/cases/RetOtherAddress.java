// jdk 17 -Xbatch -XX:-TieredCompilation
// refuses OldCode.leave
// An inner subroutine overwrites its return address with the outer one's. Its ret is taken to leave only itself, so the trap has the live locals of the wrong place.
import java.lang.invoke.MethodHandles;

public class RetOtherAddress {
    static final String TEXT = """
            class OldCode 49
            method public static leave:(Ljava/lang/String;)I
              jsr outer | aload_0 | invokevirtual java/lang/String.length:()I | ireturn
              outer: | jsr inner | iconst_m1 | ireturn
              inner: | astore_1 | astore_1 | ret 1
            """;

    public static void main(String[] args) throws Exception {
        var leave = MethodHandles.lookup().defineClass(harness.Assembler.assemble(TEXT)).getMethod("leave", String.class);
        for (int i = 0; i < 30_000; i++) {
            if ((int) leave.invoke(null, "four") != 4) throw new AssertionError("turn " + i);
        }
        System.out.println("ok");
    }
}
