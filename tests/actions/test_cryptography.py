import pytest

from tests.support.folders import make_tree
from tipeline.sdk import DataError

# From FIPS 180-2 and RFC 4231; the ciphertext is OpenSSL's.
SHA256_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
HMAC_JEFE = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
AES = {"algorithm": "aes-128-cbc", "encoding": "base64", "key": "0123456789abcdef", "iv": "fedcba9876543210"}
CIPHERTEXT = "AqKnVL8T0OvwRRBx61cqRQ=="


def test_text_and_files_go_to_base64_and_back(act):
    assert act("cryptography.base64EncodeText", text="Grüße") == "R3LDvMOfZQ=="
    assert act("cryptography.base64DecodeText", base64String="R3LD\r\nvMOfZQ") == "Grüße"
    assert act("cryptography.base64DecodeToFile", base64String="/wA=", outputFilePath="a.bin") is True
    assert (act.folder / "a.bin").read_bytes() == b"\xff\x00"
    assert act("cryptography.base64EncodeFile", filePath="a.bin") == "/wA="


@pytest.mark.parametrize(("text", "message"), [("a*b", "not Base64"), ("/wA=", "not hold UTF-8")])
def test_base64_that_is_no_text_is_refused(act, text, message):
    with pytest.raises(DataError, match=message):
        act("cryptography.base64DecodeText", base64String=text)


def test_checksums_match_the_published_ones(act):
    make_tree(act.folder, {"a.txt": "abc"})
    assert act("cryptography.hashText", text="abc", algorithm="sha256", encoding="hex") == SHA256_ABC
    assert act("cryptography.hashFile", filePath="a.txt", algorithm="sha256", encoding="hex") == SHA256_ABC
    assert act("cryptography.hashText", text="abc", algorithm="sha512", encoding="base64").startswith("3a81oZNherrM")
    assert act("cryptography.hashText", text="abc", algorithm="sha384", encoding="binary").startswith("\xcb\0u?")


def test_signatures_match_the_published_ones(act):
    text, settings = "what do ya want for nothing?", {"algorithm": "sha256", "encoding": "hex", "key": "Jefe"}
    make_tree(act.folder, {"a.txt": text})
    assert act("cryptography.hmacText", text=text, **settings) == HMAC_JEFE
    assert act("cryptography.hmacFile", filePath="a.txt", **settings) == HMAC_JEFE


def test_encryption_agrees_with_openssl(act):
    assert act("cryptography.encryptText", message="Grüße", **AES) == CIPHERTEXT
    assert act("cryptography.decryptText", encryptedMessage=CIPHERTEXT, **AES) == "Grüße"


def test_an_encrypted_file_comes_back_byte_for_byte(act):
    settings = AES | {"algorithm": "aes-256-cbc", "key": "k" * 32, "encoding": "hex"}
    make_tree(act.folder, {"a.bin": bytes(range(256))})
    act("cryptography.encryptToFile", inputPath="a.bin", outputPath="a.enc", **settings)
    act("cryptography.decryptToFile", inputPath="a.enc", outputPath="b.bin", **settings)
    assert len(bytes.fromhex((act.folder / "a.enc").read_text())) == 272
    assert (act.folder / "b.bin").read_bytes() == bytes(range(256))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"key": "x" * 16}, "cannot be decrypted"),
        ({"encoding": "hex"}, "cannot be decrypted"),
        ({"key": "short"}, "key must be 16 bytes long, not 5"),
        ({"iv": "ä" * 16}, "vector must be 16 bytes long, not 32"),
    ],
)
def test_wrong_settings_are_refused(act, wrong, message):
    with pytest.raises(DataError, match=message):
        act("cryptography.decryptText", encryptedMessage=CIPHERTEXT, **AES | wrong)
