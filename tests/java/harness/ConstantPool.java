package harness;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The constants of a class that {@link Assembler} makes. */
final class ConstantPool {
    private final Bytes entries = new Bytes();
    private final Map<String, Integer> indices = new HashMap<>();
    private final List<Bytes> bootstraps = new ArrayList<>();
    private int count = 1;

    int utf8(String text) { return add(new Bytes().u1(1).utf8(text), 1); }
    int type(String name) { return add(new Bytes().u1(7).u2(utf8(name)), 1); }

    /** From {@code a/B.name:DESCRIPTOR}. The tag is 9 for a field, 10 for a method and 11 for an interface's. */
    int member(int tag, String text) {
        String[] parts = text.split("\\.", 2);
        return add(new Bytes().u1(tag).u2(type(parts[0])).u2(nameAndType(parts[1])), 1);
    }

    /** The tag is 17 for a constant and 18 for a call site. The bootstrap method is static, and takes no more. */
    int dynamic(int tag, String nameAndType, String bootstrap) {
        bootstraps.add(new Bytes().u2(constant("handle", bootstrap)).u2(0));
        return add(new Bytes().u1(tag).u2(bootstraps.size() - 1).u2(nameAndType(nameAndType)), 1);
    }

    int constant(String kind, String... words) {
        String value = words[0];
        return switch (kind) {
            case "int" -> add(new Bytes().u1(3).u4(Long.decode(value)), 1);
            case "long" -> add(new Bytes().u1(5).u4(Long.decode(value) >> 32).u4(Long.decode(value)), 2);
            case "string" -> add(new Bytes().u1(8).u2(utf8(value)), 1);
            case "class" -> type(value);
            case "handle" -> add(new Bytes().u1(15).u1(6).u2(member(10, value)), 1);
            case "type" -> add(new Bytes().u1(16).u2(utf8(value)), 1);
            case "dynamic" -> dynamic(17, value, words[1]);
            default -> throw new IllegalArgumentException("no constant is a " + kind);
        };
    }

    /** A class's list of attributes, which has to be made before {@link #bytes}. */
    Bytes classAttributes() {
        if (bootstraps.isEmpty()) {
            return new Bytes().u2(0);
        }
        return new Bytes().u2(1).u2(utf8("BootstrapMethods")).sized(new Bytes().list(bootstraps));
    }

    Bytes bytes() {
        return new Bytes().u2(count).add(entries);
    }

    private int nameAndType(String text) {
        String[] parts = text.split(":", 2);
        return add(new Bytes().u1(12).u2(utf8(parts[0])).u2(utf8(parts[1])), 1);
    }

    private int add(Bytes entry, int slots) {
        return indices.computeIfAbsent(entry.key(), key -> {
            entries.add(entry);
            count += slots;
            return count - slots;
        });
    }
}
