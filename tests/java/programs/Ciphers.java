package programs;

import harness.Scenario;
import harness.Vm;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** The methods for which the VM has stubs. Only a compiled caller uses one, so those callers are what gets compiled. */
public final class Ciphers {
    static final int[] LENGTHS = {1040, 0, 1, 15, 16, 17, 64, 129, 257, 800};
    static final byte[] DATA = new byte[1100];

    static {
        new Random(1).nextBytes(DATA);
    }

    interface Work {
        Object with(int length) throws Exception;
    }

    /** Each caller is a class and a method, of which this JDK may have none or several. */
    static int run(Work work, String... callers) throws Throwable {
        int[] hash = {0};
        Vm.Action all = () -> {
            for (int length : LENGTHS) hash[0] = hash[0] * 31 + Arrays.deepHashCode(new Object[] {work.with(length)});
        };
        Vm.optimiseInJdk(all, callers);
        hash[0] = 0;
        all.run();
        return hash[0];
    }

    @Scenario public static int checksums() throws Throwable {
        ByteBuffer direct = ByteBuffer.allocateDirect(DATA.length).put(DATA);
        return run(length -> {
            long all = 0;
            for (Checksum sum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
                sum.update(DATA, 3, length);
                sum.update(length);
                sum.update(direct.limit(5 + length).position(5));
                all = all * 31 + sum.getValue();
            }
            return all;
        }, "java.util.zip.CRC32.update", "java.util.zip.CRC32C.update", "java.util.zip.Adler32.update");
    }

    @Scenario public static int digests() throws Throwable {
        int hash = 0;
        // The first is alone in the profile, and gets the stub for many blocks.
        for (String algorithm : "SHA-256 SHA-224 SHA-1 MD5 SHA-384 SHA-512 SHA3-256".split(" ")) {
            hash = hash * 31 + run(length -> {
                MessageDigest digest = MessageDigest.getInstance(algorithm);
                digest.update(DATA, 1, 7);
                digest.update(DATA, 2, length);
                return digest.digest();
            }, "sun.security.provider.DigestBase.engineUpdate", "sun.security.provider.SHA2.implCompress", "sun.security.provider.SHA.implCompress",
                    "sun.security.provider.SHA5.implCompress", "sun.security.provider.MD5.implCompress");
        }
        return hash;
    }

    /** It comes first, while the profile has one kind of digest. */
    @Scenario public static byte[] anotherDigestInWholeBlocks() throws Throwable {
        MessageDigest usual = MessageDigest.getInstance("SHA-256"), other = MessageDigest.getInstance("MD5");
        Vm.optimiseInJdk(() -> { for (int i = 0; i < 40; i++) usual.update(DATA, 0, 256); }, "sun.security.provider.DigestBase.engineUpdate");
        other.update(DATA, 0, 256);
        return other.digest();
    }

    static Object[] thereAndBack(String algorithm, int keyBytes, int length) throws Exception {
        var key = new SecretKeySpec(DATA, 9, keyBytes, algorithm.split("[/-]")[0]);
        var parameters = algorithm.contains("ECB") ? null : algorithm.contains("GCM") ? new GCMParameterSpec(128, DATA, 0, 12)
                : new IvParameterSpec(DATA, 0, algorithm.startsWith("ChaCha") ? 12 : key.getAlgorithm().equals("AES") ? 16 : 8);
        Cipher there = Cipher.getInstance(algorithm), back = Cipher.getInstance(algorithm);
        there.init(Cipher.ENCRYPT_MODE, key, parameters);
        back.init(Cipher.DECRYPT_MODE, key, parameters);
        byte[] secret = new byte[length + 60];
        int done = there.update(DATA, 1, length / 3, secret, 2);
        done += there.doFinal(DATA, 1 + length / 3, length - length / 3, secret, 2 + done);
        byte[] inPlace = secret.clone();
        return new Object[] {secret, back.doFinal(inPlace, 2, done, inPlace, 2), Arrays.copyOfRange(inPlace, 2, 2 + length)};
    }

    @Scenario public static int ciphers() throws Throwable {
        String[] callers = Arrays.stream(("AESCrypt.encryptBlock AESCrypt.decryptBlock CipherBlockChaining.encrypt CipherBlockChaining.decrypt "
                + "ElectronicCodeBook.encrypt ElectronicCodeBook.decrypt CounterMode.crypt GHASH.update ChaCha20Cipher.chaCha20Block "
                + "Poly1305.engineUpdate").split(" ")).map(name -> "com.sun.crypto.provider." + name).toArray(String[]::new);
        int hash = 0;
        for (String algorithm : "AES/CBC/PKCS5Padding AES/ECB/PKCS5Padding AES/CTR/NoPadding AES/GCM/NoPadding".split(" ")) {
            hash = hash * 31 + run(length -> thereAndBack(algorithm, 16 + length % 3 * 8, length), callers);
        }
        hash = hash * 31 + run(length -> thereAndBack("ChaCha20-Poly1305", 32, length), callers);
        return hash * 31 + run(length -> thereAndBack("DES/CBC/PKCS5Padding", 8, length / 8), callers);
    }

    @Scenario public static int base64() throws Throwable {
        return run(length -> {
            byte[] data = Arrays.copyOf(DATA, length), plain = Base64.getEncoder().encode(data), url = Base64.getUrlEncoder().encode(data);
            return new Object[] {plain, url, Base64.getDecoder().decode(plain), Base64.getUrlDecoder().decode(url),
                Base64.getMimeDecoder().decode(Base64.getMimeEncoder().encode(data))};
        }, "java.util.Base64$Encoder.encode0", "java.util.Base64$Decoder.decode0");
    }

    @Scenario public static int bigIntegers() throws Throwable {
        return run(length -> {
            BigInteger a = new BigInteger(1, DATA, 0, length / 4 + 5), b = new BigInteger(1, DATA, 500, length / 7 + 9).setBit(0);
            return new Object[] {a.multiply(b), a.multiply(a), a.modPow(BigInteger.valueOf(77), b), a.shiftLeft(length + 3),
                a.shiftRight(length / 9 + 1), a.divide(b), a.pow(2)};
        }, Arrays.stream("multiplyToLen squareToLen mulAdd montgomeryMultiply montgomerySquare shiftLeft shiftRightImpl primitiveLeftShift".split(" "))
                .map(name -> "java.math.BigInteger." + name).toArray(String[]::new));
    }
}
