"""What serving a phone or tablet needs: this machine's address, and a certificate for it."""

import ipaddress
import socket
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from keenear.core.errors import KeenearError

# Reserved for documentation, so it belongs to no host.
_ELSEWHERE = ("192.0.2.1", 9)


def local_address() -> str:
    """The address on the default route. Connecting a UDP socket picks it and sends nothing."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(_ELSEWHERE)
        except OSError as error:
            raise KeenearError(
                "This computer seems to be on no network; join the tablet's Wi-Fi, or give its "
                "address with --address."
            ) from error
        return str(probe.getsockname()[0])


def self_signed(addresses: Iterable[str]) -> tuple[bytes, str]:
    """A new key and certificate as one PEM file, and the certificate's SHA-256 fingerprint."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "keenear")])
    hosts = [x509.IPAddress(ipaddress.ip_address(address)) for address in addresses]
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=365))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        # Apple's devices refuse a server's certificate without this.
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(pem), certificate.fingerprint(hashes.SHA256()).hex(
        " "
    )
