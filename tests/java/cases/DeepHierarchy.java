// jdk 17 -Xbatch
// compiles DeepHierarchy.call
// A generated chain of subclasses, some thousands deep.
import java.io.*;
import java.lang.reflect.Field;

public class DeepHierarchy {
    public static class Base { public int get() { return 1; } }
    static class Loader extends ClassLoader {
        Class<?> extend(String name, String parent) throws IOException {
            var bytes = new ByteArrayOutputStream();
            var out = new DataOutputStream(bytes);
            out.writeInt(0xcafebabe); out.writeInt(52); out.writeShort(5);
            out.write(1); out.writeUTF(name); out.write(7); out.writeShort(1);
            out.write(1); out.writeUTF(parent); out.write(7); out.writeShort(3);
            out.writeShort(0x21); out.writeShort(2); out.writeShort(4); out.writeLong(0);
            return defineClass(name, bytes.toByteArray(), 0, bytes.size());
        }
    }
    static int call(Base base) { return base.get(); }

    public static void main(String[] args) throws Exception {
        Loader loader = new Loader();
        Class<?> last = Base.class;
        for (int i = 0; i < 3000; i++) {
            last = loader.extend("C" + i, last.getName());
            Class.forName(last.getName(), true, loader);
        }
        Class<?> unsafe = Class.forName("sun.misc.Unsafe");
        Field field = unsafe.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Base base = (Base) unsafe.getMethod("allocateInstance", Class.class).invoke(field.get(null), last);
        int sum = 0;
        for (int i = 0; i < 100_000; i++) sum += call(base);
        System.out.println(sum == 100_000 ? "ok" : "WRONG");
    }
}
