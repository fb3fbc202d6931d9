"""Base64, checksums, signatures and encryption."""

import base64
import hashlib
import hmac
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from tipeline.actions._shared.decoding import from_base64
from tipeline.sdk import Context, DataError, Effect, Field, InputFile, Multiline, OutputFile, Secret, action
from tipeline.sdk.shared_help import with_help

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers import Cipher, modes

_File: TypeAlias = Annotated[InputFile, Field(label="File")]
_Output: TypeAlias = Annotated[OutputFile, Field(label="Save as")]
_Base64: TypeAlias = Annotated[Multiline, Field(label="Base64")]
_Hash: TypeAlias = Literal["sha256", "sha384", "sha512"]
_DigestEncoding: TypeAlias = Literal["base64", "hex", "binary"]
_Aes: TypeAlias = Literal["aes-128-cbc", "aes-192-cbc", "aes-256-cbc"]
_Encoding: TypeAlias = Literal["base64", "hex"]
_Iv: TypeAlias = Annotated[str, Field(label="Initialization vector")]

_text_help = with_help(text="The text, which is taken as UTF-8.")
_file_help = with_help(file_path="The file to read.")
_base64_help = with_help(base64_string="The Base64 text. It may have line breaks, or be a data: address.")
_hash_help = with_help(algorithm="The kind of checksum.", encoding="How the result is written.")
_key_help = with_help(key="The secret that you share with the other side.")
_files_help = with_help(input_path="The file to read.", output_path="The file to write.")
_aes_help = with_help(
    algorithm="The kind of encryption.",
    encoding="How the encrypted data is written.",
    iv="16 characters. Use other ones for each message.",
    key="16, 24 or 32 characters, for aes-128, aes-192 or aes-256.",
)


@action(Effect.PURE, title="Turn text into Base64", sentence="Turn {text} into Base64",
        result="base64", keywords="encode")  # fmt: skip
@_text_help
def base64_encode_text(text: Multiline) -> str:
    """Writes a text as Base64. This does not hide it: anyone can turn it back."""
    return _encoded(text.encode(), "base64")


@action(Effect.READS, title="Encode a file as Base64", sentence="Encode {filePath} as Base64", result="base64",
        keywords="binary")  # fmt: skip
@_file_help
def base64_encode_file(run: Context, file_path: _File) -> str:
    """Gives a file's content as Base64 text."""
    return _encoded(run.files.read_bytes(file_path), "base64")


@action(Effect.PURE, title="Turn Base64 into text", sentence="Turn {base64String} into text", result="text",
        keywords="decode")  # fmt: skip
@_base64_help
def base64_decode_text(base64_string: _Base64) -> str:
    """Gives the text that a Base64 text stands for."""
    try:
        return from_base64(base64_string).decode()
    except UnicodeDecodeError as error:
        raise DataError("The Base64 does not hold UTF-8 text.", fix="Decode it to a file instead.") from error


@action(Effect.FILES, title="Decode Base64 to a file", sentence="Decode {base64String} to {outputFilePath}",
        keywords="binary save")  # fmt: skip
@_base64_help
def base64_decode_to_file(run: Context, base64_string: _Base64, output_file_path: _Output) -> bool:
    """Writes the file that a Base64 text stands for.

    Args:
        output_file_path: The file to write.
    """
    run.files.write_bytes(output_file_path, from_base64(base64_string))
    return True


@action(Effect.PURE, title="Checksum of a text", sentence="The {algorithm} of {text}", result="checksum",
        keywords="hash digest sha")  # fmt: skip
@_hash_help
@_text_help
def hash_text(text: Multiline, algorithm: _Hash, encoding: _DigestEncoding) -> str:
    """Gives a fingerprint that changes whenever the text does."""
    return _encoded(hashlib.new(algorithm, text.encode()).digest(), encoding)


@action(Effect.READS, title="Checksum of a file", sentence="The {algorithm} of {filePath}", result="checksum",
        keywords="hash digest sha duplicate verify")  # fmt: skip
@_hash_help
@_file_help
def hash_file(run: Context, file_path: _File, algorithm: _Hash, encoding: _DigestEncoding) -> str:
    """Gives a fingerprint of a file's content. Two files with the same one are the same."""
    with run.files.readable(file_path).open("rb") as file:
        return _encoded(hashlib.file_digest(file, algorithm).digest(), encoding)


@action(Effect.PURE, title="Sign a text (HMAC)", sentence="Sign {text} with {algorithm}", result="signature",
        keywords="webhook digest")  # fmt: skip
@_key_help
@_hash_help
@_text_help
def hmac_text(text: Multiline, algorithm: _Hash, encoding: _DigestEncoding, key: Secret) -> str:
    """Gives a signature that only someone with the key can make."""
    return _encoded(hmac.digest(key.encode(), text.encode(), algorithm), encoding)


@action(Effect.READS, title="Sign a file (HMAC)", sentence="Sign {filePath} with {algorithm}", result="signature",
        keywords="digest")  # fmt: skip
@_key_help
@_hash_help
@_file_help
def hmac_file(run: Context, file_path: _File, algorithm: _Hash, encoding: _DigestEncoding, key: Secret) -> str:
    """Gives a signature of a file's content that only someone with the key can make."""
    with run.files.readable(file_path).open("rb") as file:
        signature = hashlib.file_digest(file, lambda: hmac.new(key.encode(), digestmod=algorithm))
    return _encoded(signature.digest(), encoding)


@action(Effect.PURE, title="Encrypt a text", sentence="Encrypt {message}", result="encrypted", keywords="aes cipher")
@_aes_help
def encrypt_text(message: Multiline, algorithm: _Aes, encoding: _Encoding, iv: _Iv, key: Secret) -> str:
    """Encrypts a text with AES. That hides it, but does not show whether it was changed afterwards.

    Args:
        message: The text to hide.
    """
    return _encoded(_encrypted(message.encode(), _cipher(algorithm, iv, key)), encoding)


@action(Effect.PURE, title="Decrypt a text", sentence="Decrypt {encryptedMessage}", result="text", keywords="aes")
@_aes_help
def decrypt_text(encrypted_message: Multiline, algorithm: _Aes, encoding: _Encoding, iv: _Iv, key: Secret) -> str:
    """Gives back the text that was encrypted.

    Args:
        encrypted_message: The result of “Encrypt a text”.
    """
    try:
        return _decrypted(encrypted_message, encoding, _cipher(algorithm, iv, key)).decode()
    except UnicodeDecodeError as error:
        raise _undecryptable() from error


@action(Effect.FILES, title="Encrypt a file", sentence="Encrypt {inputPath} as {outputPath}", keywords="aes cipher")
@_aes_help
@_files_help
def encrypt_to_file(
    run: Context, input_path: _File, output_path: _Output, algorithm: _Aes, encoding: _Encoding, iv: _Iv, key: Secret
) -> None:
    """Writes an encrypted copy of a file, as Base64 or hex text."""
    encrypted = _encrypted(run.files.read_bytes(input_path), _cipher(algorithm, iv, key))
    run.files.write_bytes(output_path, _encoded(encrypted, encoding).encode())


@action(Effect.FILES, title="Decrypt a file", sentence="Decrypt {inputPath} as {outputPath}", keywords="aes")
@_aes_help
@_files_help
def decrypt_to_file(
    run: Context, input_path: _File, output_path: _Output, algorithm: _Aes, encoding: _Encoding, iv: _Iv, key: Secret
) -> None:
    """Gives back the file that “Encrypt a file” was given."""
    encrypted = run.files.read_bytes(input_path).decode("latin-1")
    run.files.write_bytes(output_path, _decrypted(encrypted, encoding, _cipher(algorithm, iv, key)))


def _encoded(data: bytes, encoding: str) -> str:
    if encoding == "base64":
        return base64.b64encode(data).decode()
    return data.hex() if encoding == "hex" else data.decode("latin-1")


def _cipher(algorithm: _Aes, iv: str, key: str) -> "Cipher[modes.CBC]":
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    for name, text, length in (("key", key, int(algorithm[4:7]) // 8), ("initialization vector", iv, 16)):
        if len(text.encode()) != length:
            raise DataError(
                f"For {algorithm} the {name} must be {length} bytes long, not {len(text.encode())}.",
                fix=f"Give exactly {length} plain letters and digits.",
            )
    return Cipher(algorithms.AES(key.encode()), modes.CBC(iv.encode()))


def _encrypted(data: bytes, cipher: "Cipher[modes.CBC]") -> bytes:
    from cryptography.hazmat.primitives.padding import PKCS7

    padder, encryptor = PKCS7(128).padder(), cipher.encryptor()
    return encryptor.update(padder.update(data) + padder.finalize()) + encryptor.finalize()


def _decrypted(text: str, encoding: _Encoding, cipher: "Cipher[modes.CBC]") -> bytes:
    from cryptography.hazmat.primitives.padding import PKCS7

    unpadder, decryptor = PKCS7(128).unpadder(), cipher.decryptor()
    try:
        data = bytes.fromhex(text) if encoding == "hex" else from_base64(text)
        return unpadder.update(decryptor.update(data) + decryptor.finalize()) + unpadder.finalize()
    except ValueError as error:
        raise _undecryptable() from error


def _undecryptable() -> DataError:
    return DataError(
        "The data cannot be decrypted.",
        cause="The key, the initialization vector or the encoding is another one, or the data is incomplete.",
        fix="Use the same settings as for encrypting.",
    )
