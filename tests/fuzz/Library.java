package programs;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.zip.*;
import javax.crypto.Cipher;
import javax.crypto.spec.*;

/** The parts of the JDK that have intrinsics, for generated programs. Each method's number picks a variant. */
final class Library {
    private static final byte[] KEY = "0123456789abcdefghijklmnopqrstuv".getBytes(StandardCharsets.US_ASCII);
    private static final String[] DIGESTS = {"SHA-256", "MD5", "SHA-1", "SHA-512"};
    private static final String[] CIPHERS = {
        "AES/CBC/PKCS5Padding", "AES/ECB/PKCS5Padding", "AES/CTR/NoPadding", "AES/GCM/NoPadding", "ChaCha20-Poly1305",
    };
    private static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(32).put(KEY);

    /** JDK 17 has no half-precision floats, and there these change nothing. */
    static final class Halves {
        private static final MethodHandle TO = find("floatToFloat16", short.class, float.class);
        private static final MethodHandle FROM = find("float16ToFloat", float.class, short.class);

        /** Half of the numbers make a NaN. */
        static int toHalf(int x) throws Throwable { return (short) TO.invokeExact(Float.intBitsToFloat(x << 31 >> 8 & 0x7f800000 | x << 9)); }
        static int fromHalf(int x) throws Throwable { return Float.floatToRawIntBits((float) FROM.invokeExact((short) (x << 31 >> 21 & 0x7c00 | x))); }

        private static MethodHandle find(String name, Class<?> result, Class<?> parameter) {
            MethodType type = MethodType.methodType(result, parameter);
            try {
                return MethodHandles.lookup().findStatic(Float.class, name, type);
            } catch (ReflectiveOperationException absent) {
                return MethodHandles.explicitCastArguments(MethodHandles.identity(parameter), type);
            }
        }
    }

    static boolean hashesAgree(Object object) {
        return System.identityHashCode(object) == System.identityHashCode(object);
    }

    static int caller() { return MethodHandles.lookup().lookupClass() == Library.class ? 1 : 2; }

    static int encode(char[] chars, int variant) {
        ByteBuffer bytes = ByteBuffer.allocate(chars.length);
        var charset = (variant & 1) == 0 ? StandardCharsets.ISO_8859_1 : StandardCharsets.US_ASCII;
        charset.newEncoder().encode(CharBuffer.wrap(chars), bytes, true);
        return bytes.position() + Arrays.hashCode(bytes.array());
    }

    static long checksum(byte[] data, int variant) {
        Checksum sum = switch (variant & 3) {
            case 0 -> new CRC32C();
            case 1 -> new Adler32();
            default -> new CRC32();
        };
        sum.update(data, variant & 7, data.length - 7);
        sum.update(variant);
        sum.update(DIRECT.clear().position(variant & 15));
        return sum.getValue();
    }

    static long digest(byte[] data, int variant) throws GeneralSecurityException {
        // Mostly one kind, for which the stub takes many blocks at once.
        MessageDigest digest = MessageDigest.getInstance(DIGESTS[variant >>> 28 & 3]);
        digest.update(data, 1, variant & 7);
        return Arrays.hashCode(digest.digest(Arrays.copyOf(data, 128 + (variant & 255))));
    }

    static long crypt(byte[] data, int variant) throws GeneralSecurityException {
        String name = CIPHERS[Math.floorMod(variant, CIPHERS.length)];
        var key = new SecretKeySpec(KEY, name.split("[/-]")[0]);
        var parameters = name.contains("ECB") ? null : name.contains("GCM") ? new GCMParameterSpec(128, KEY, 0, 12)
                : new IvParameterSpec(KEY, 0, name.startsWith("AES") ? 16 : 12);
        Cipher there = Cipher.getInstance(name), back = Cipher.getInstance(name);
        there.init(Cipher.ENCRYPT_MODE, key, parameters);
        back.init(Cipher.DECRYPT_MODE, key, parameters);
        byte[] secret = there.doFinal(data);
        return Arrays.hashCode(secret) * 31L + Arrays.hashCode(back.doFinal(secret));
    }

    static long base64(byte[] data, int variant) {
        boolean isForUrls = (variant & 1) != 0;
        byte[] text = (isForUrls ? Base64.getUrlEncoder() : Base64.getEncoder()).encode(data);
        return Arrays.hashCode(text) * 31L + Arrays.hashCode((isForUrls ? Base64.getUrlDecoder() : Base64.getDecoder()).decode(text));
    }

    static long multiply(byte[] data, int variant) {
        BigInteger a = new BigInteger(1, Arrays.copyOf(data, 90)).setBit(700), b = new BigInteger(KEY).setBit(0);
        return a.multiply(b).add(a.multiply(a)).shiftLeft(variant & 63).shiftRight(variant >>> 4 & 63)
                .modPow(BigInteger.valueOf(variant & 15), b).hashCode();
    }
}
