package programs;

import java.lang.invoke.CallSite;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;

/** For DynamicConstants. */
final class Bootstraps {
    static Object parse(Lookup lookup, String name, Class<?> type) {
        return switch (type.getName()) {
            case "byte" -> Byte.valueOf(name);
            case "int" -> Integer.valueOf(name);
            case "long" -> Long.valueOf(name);
            case "float" -> Float.valueOf(name);
            case "double" -> Double.valueOf(name);
            default -> new String(name);
        };
    }

    static CallSite methodOfLong(Lookup lookup, String name, MethodType type) throws ReflectiveOperationException {
        return new MutableCallSite(lookup.findStatic(Long.class, name, type));
    }
}
