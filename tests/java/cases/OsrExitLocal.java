// jdk 17 -Xbatch
// compiles Exit.spin
// In a method with a subroutine, an OSR entry drops the locals that only the handler of a monitorexit reads. The exit fails, and the handler finds zero and null.

public class OsrExitLocal {
    static final String TEXT = """
            class Exit 49
            method public static spin:(Ljava/lang/Object;Ljava/lang/Object;IILjava/lang/String;)Ljava/lang/String;
              jsr sub
              loop: | iinc 2 -1 | iload_2 | ifgt loop
              aload_0 | monitorenter
              from: | aload_1 | monitorexit
              to: | aconst_null | areturn
              handler: | pop | aload_0 | monitorexit
              aload 4 | invokestatic java/lang/String.valueOf:(Ljava/lang/Object;)Ljava/lang/String;
              iload_3 | invokestatic java/lang/String.valueOf:(I)Ljava/lang/String;
              invokevirtual java/lang/String.concat:(Ljava/lang/String;)Ljava/lang/String; | areturn
              sub: | astore 5 | ret 5
              catch from to handler
            """;

    public static void main(String[] args) throws Exception {
        var spin = Assembled.method(TEXT, "spin");
        Object result = spin.invoke(null, new Object(), new Object(), 5_000_000, 42, "kept");
        if (!"kept42".equals(result)) throw new AssertionError("the handler saw " + result);
        System.out.println("ok");
    }
}
