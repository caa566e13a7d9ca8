// jdk 17 -Xshare:off
// no server
// The shim loads Byte's cache just after premain. A transformer that boxes a byte then gets a ClassCircularityError, which stays in Byte's pool, so Byte.valueOf fails for good.
import java.lang.instrument.*;
import java.security.ProtectionDomain;

public class PreloadPoisonsBox {
    static volatile Object version;

    public static void premain(String arguments, Instrumentation agent) {
        // A real agent may well have loaded these, so that the cache is the first class that it sees.
        Object[] loaded = { AbstractMethodError.class, IllegalAccessError.class, NoSuchMethodError.class };
        agent.addTransformer(new ClassFileTransformer() {
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
                version = bytes[7];
                return null;
            }
        });
    }

    public static void main(String[] args) {
        version = Byte.valueOf((byte) 1);
        System.out.println("ok");
    }
}
