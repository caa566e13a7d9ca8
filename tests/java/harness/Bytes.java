package harness;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** A part of a class file. */
final class Bytes extends ByteArrayOutputStream {
    Bytes u1(long value) { write((int) value); return this; }
    Bytes u2(long value) { return u1(value >> 8).u1(value); }
    Bytes u4(long value) { return u2(value >> 16).u2(value); }
    Bytes add(Bytes other) { writeBytes(other.toByteArray()); return this; }
    Bytes sized(Bytes other) { return u4(other.size()).add(other); }
    String key() { return toString(StandardCharsets.ISO_8859_1); }

    Bytes utf8(String ascii) {
        u2(ascii.length()).writeBytes(ascii.getBytes(StandardCharsets.US_ASCII));
        return this;
    }

    Bytes list(List<Bytes> items) {
        u2(items.size());
        items.forEach(this::add);
        return this;
    }
}
