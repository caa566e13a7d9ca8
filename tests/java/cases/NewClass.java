// jdk 17 -Xbatch
// compiles Maker.make
// `new java/lang/Class` must throw IllegalAccessError. The allocation is unused, so it is dropped, and the error with it.
import java.lang.invoke.MethodHandles;

public class NewClass {
    static final String TEXT = """
            class Maker 50
            method public static make:()I
              from: | new java/lang/Class | pop | to: | iconst_0 | ireturn
              caught: | pop | iconst_1 | ireturn
              catch from to caught java/lang/IllegalAccessError
            """;

    public static void main(String[] args) throws Exception {
        var make = MethodHandles.lookup().defineClass(harness.Assembler.assemble(TEXT)).getMethod("make");
        for (int i = 0; i < 30_000; i++) {
            if ((int) make.invoke(null) != 1) throw new AssertionError("no error in turn " + i);
        }
        System.out.println("ok");
    }
}
