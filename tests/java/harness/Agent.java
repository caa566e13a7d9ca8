package harness;

import java.io.*;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.jar.*;

/** Redefines classes, in a JVM that was started with the tests' agent. */
public final class Agent {
    public static Instrumentation instrumentation;

    public static void premain(String arguments, Instrumentation given) {
        instrumentation = given;
    }

    public static byte[] classFileOf(Class<?> type) throws Exception {
        return ClassLoader.getSystemResourceAsStream(type.getName().replace('.', '/') + ".class").readAllBytes();
    }

    public static void redefine(Class<?> type, byte[] classFile) throws Exception {
        instrumentation.redefineClasses(new ClassDefinition(type, classFile));
    }

    /** Has the only empty method of a class of the JDK call a static method, whose class nothing may have loaded yet. */
    public static void traceEmptyMethod(Class<?> type, String counter, String method) throws Exception {
        File jar = File.createTempFile("boot", ".jar");
        jar.deleteOnExit();
        try (var out = new JarOutputStream(new FileOutputStream(jar))) {
            out.putNextEntry(new JarEntry(counter + ".class"));
            out.write(ClassLoader.getSystemResourceAsStream(counter + ".class").readAllBytes());
        }
        instrumentation.appendToBootstrapClassLoaderSearch(new JarFile(jar));
        Module module = Class.forName(counter, true, null).getModule();
        instrumentation.redefineModule(type.getModule(), Set.of(module), Map.of(), Map.of(), Set.of(), Map.of());
        redefine(type, withCall(classFileOf(type), counter, method));
    }

    private static byte[] withCall(byte[] old, String counter, String method) throws IOException {
        ByteBuffer in = ByteBuffer.wrap(old);
        int count = in.getShort(8);
        in.position(10);
        for (int i = 1; i < count; i++) {
            int tag = in.get();
            int size = switch (tag) { case 1 -> in.getShort(); case 5, 6 -> 8; case 7, 8, 16 -> 2; case 15 -> 3; default -> 4; };
            in.position(in.position() + size);
            if (tag == 5 || tag == 6) i++;
        }
        int end = in.position(), at = end;
        // max_stack 0, max_locals 1, code_length 1, return
        byte[] body = {0, 0, 0, 1, 0, 0, 0, 1, (byte) 0xb1};
        while (!Arrays.equals(old, at, at + 9, body, 0, 9)) at++;
        var bytes = new ByteArrayOutputStream();
        var out = new DataOutputStream(bytes);
        out.write(old, 0, 8); out.writeShort(count + 6); out.write(old, 10, end - 10);
        for (String text : new String[] {counter, method, "()V"}) { out.write(1); out.writeUTF(text); }
        out.write(7); out.writeShort(count);
        out.write(12); out.writeShort(count + 1); out.writeShort(count + 2);
        out.write(10); out.writeShort(count + 3); out.writeShort(count + 4);
        out.write(old, end, at - 4 - end);
        out.writeInt(16); out.writeShort(0); out.writeShort(1); out.writeInt(4);
        out.write(0xb8); out.writeShort(count + 5); out.write(0xb1); out.writeInt(0);
        int next = at + in.getInt(at - 4);
        out.write(old, next, old.length - next);
        return bytes.toByteArray();
    }
}
