package scenarios;

import harness.Assembler;

/** Defines classes from the assembler's text. They are unloaded once it has been dropped. */
final class Loader extends ClassLoader {
    Loader() {
        this(Loader.class.getClassLoader());
    }

    Loader(ClassLoader parent) {
        super(parent);
    }

    Class<?> define(String text) {
        byte[] bytes = Assembler.assemble(text);
        return defineClass(null, bytes, 0, bytes.length);
    }

    @SuppressWarnings("unchecked")
    static <T> T instanceOf(Class<?> type) throws ReflectiveOperationException {
        return (T) type.getConstructor().newInstance();
    }

    /** The start of a class that implements IntSupplier. */
    static String supplier(String name, String superclass) {
        return """
                class %s 50 %s java/util/function/IntSupplier
                method public <init>:()V | aload_0 | invokespecial %s.<init>:()V | return
                """.formatted(name, superclass, superclass);
    }

    static String constantSupplier(String name, String superclass, int value) {
        return supplier(name, superclass) + "method public getAsInt:()I | sipush " + value + " | ireturn";
    }
}
