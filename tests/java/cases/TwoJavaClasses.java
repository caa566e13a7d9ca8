// jdk 17 -Xbatch -Xshare:off
// compiles DateReader.apply
// An old jar on the boot class path has its own copy of a class of java.sql. The shim takes any name in `java` for one class, so a field that violates a loader constraint links.
import java.io.*;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandles;
import java.util.function.Function;
import java.util.jar.*;

public class TwoJavaClasses {
    static byte[] renamed(String name) throws IOException {
        byte[] bytes = TwoJavaClasses.class.getResourceAsStream(name + ".class").readAllBytes();
        return new String(bytes, "ISO-8859-1").replace("TwoJavaClasses$OwnDate", "java/sql/SQLPermission").getBytes("ISO-8859-1");
    }

    public static class OwnDate { }
    public static class Holder { public OwnDate date = new OwnDate(); }

    public static void main(String[] args) throws Exception {
        File jar = File.createTempFile("old", ".jar");
        jar.deleteOnExit();
        try (var out = new JarOutputStream(new FileOutputStream(jar))) {
            out.putNextEntry(new JarEntry("java/sql/SQLPermission.class"));
            out.write(renamed("TwoJavaClasses$OwnDate"));
            out.putNextEntry(new JarEntry("TwoJavaClasses$Holder.class"));
            out.write(renamed("TwoJavaClasses$Holder"));
        }
        var agent = (Instrumentation) Class.forName("harness.Agent").getField("instrumentation").get(null);
        agent.appendToBootstrapClassLoaderSearch(new JarFile(jar));
        new java.sql.SQLPermission("setLog");
        Object holder = new Holder();
        var reader = (Function<Object, Object>) MethodHandles.lookup().defineClass(renamed("DateReader")).getDeclaredConstructor().newInstance();
        for (int i = 0; i < 30_000; i++) {
            if (reader.apply(holder) != null) throw new AssertionError("no LinkageError in call " + i);
        }
        System.out.println("ok");
    }
}

class DateReader implements Function<Object, Object> {
    public Object apply(Object holder) {
        try { return ((TwoJavaClasses.Holder) holder).date; } catch (LinkageError expected) { return null; }
    }
}
