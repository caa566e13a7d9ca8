// jdk 17 -Xbatch
// compiles Denied.spin
// In a method with a subroutine, an OSR entry drops the locals that only the handler of a handler reads. A catch type cannot be linked, and that one finds null.

public class OsrCatchLocal {
    static final String TEXT = """
            class Denied 49
            method public static spin:(ILjava/lang/Throwable;Ljava/lang/String;)Ljava/lang/String;
              jsr sub
              loop: | iinc 0 -1 | iload_0 | ifgt loop
              from: | aload_1 | athrow
              first: | pop | aconst_null | end: | areturn
              second: | pop | aload_2 | areturn
              sub: | astore 5 | ret 5
              catch from first first java/util/IllegalFormatArgumentIndexException
              catch first end second
            """;

    public static void main(String[] args) throws Exception {
        var spin = Assembled.method(TEXT, "spin");
        Object result = spin.invoke(null, 5_000_000, new Error(), "kept");
        if (!"kept".equals(result)) throw new AssertionError("the handler saw " + result);
        System.out.println("ok");
    }
}
