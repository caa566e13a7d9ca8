import java.lang.invoke.MethodHandles;

/** Makes the link to a field fail, as a newer version of a library might. */
final class BrokenLink {
    private static final int PROTECTED_STATIC_VOLATILE = 0x4c;
    private static final int PRIVATE_STATIC_VOLATILE = 0x4a;

    /** Defines and initialises a class that is not loaded yet, with its protected static volatile field made private. */
    static void defineWithPrivateField(String name) throws Exception {
        byte[] bytes = BrokenLink.class.getResourceAsStream(name + ".class").readAllBytes();
        for (int i = 0; i + 1 < bytes.length; i++) {
            if (bytes[i] == 0 && bytes[i + 1] == PROTECTED_STATIC_VOLATILE) bytes[i + 1] = PRIVATE_STATIC_VOLATILE;
        }
        MethodHandles.lookup().ensureInitialized(MethodHandles.lookup().defineClass(bytes));
    }
}
